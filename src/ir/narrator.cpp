#include "ir/narrator.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof::inline ir {

void shorten(std::vector<ShownStep>& steps) {
  constexpr std::ptrdiff_t most = 9;
  if (std::ssize(steps) <= most) return;
  const auto wrong = std::ranges::find_if(steps, &ShownStep::first_wrong);
  const std::ptrdiff_t focus = wrong == steps.end() ? 4 : wrong - steps.begin();
  std::vector<ShownStep> kept;
  std::uint32_t skipped = 0;
  for (std::ptrdiff_t index = 0; index < std::ssize(steps); ++index) {
    if (index < 2 || index >= std::ssize(steps) - 2 || (index >= focus - 2 && index <= focus + 1)) {
      kept.push_back(std::move(steps[static_cast<std::size_t>(index)]));
      kept.back().skipped_before = std::exchange(skipped, 0);
    } else {
      ++skipped;
    }
  }
  steps = std::move(kept);
}

}  // namespace chunkproof::inline ir
