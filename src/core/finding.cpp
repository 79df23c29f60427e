#include "core/finding.hpp"

#include <algorithm>
#include <set>

#include "support/byte_size.hpp"
#include "support/error.hpp"

namespace chunkproof::inline core {

std::size_t Finding::ranks_of_others() const {
  std::set<Rank> others;
  for (std::size_t other = 1; other < occurrences.size(); ++other) {
    if (occurrences[other].rank) others.insert(*occurrences[other].rank);
  }
  return others.size();
}

std::uint32_t Finding::main_line() const {
  if (steps.empty()) return line;
  const auto wrong = std::ranges::find_if(steps, &ShownStep::first_wrong);
  return wrong == steps.end() ? steps.front().line : wrong->line;
}

std::vector<WrongContribution> wrong_contributions(const Sum& expected, const Sum& found, const Layout& layout) {
  const SumDifference wrong = difference(expected, found);
  std::vector<WrongContribution> faults;
  if (!wrong.duplicated.empty()) faults.push_back({Kind::duplicated, wrong.duplicated.front()});
  if (!wrong.lost.empty()) faults.push_back({Kind::lost, wrong.lost.front()});
  // Undefined memory in place of a contribution is that contribution's loss, not a second fault.
  const auto input =
      std::ranges::find_if(wrong.foreign, [&](CellId cell) { return layout.initial_content(cell).has_value(); });
  if (input != wrong.foreign.end()) faults.push_back({Kind::foreign, *input});
  if (faults.empty() && !wrong.foreign.empty()) faults.push_back({Kind::foreign, wrong.foreign.front()});
  ensure(!faults.empty(), "a sum that is refuted differs from its goal");
  return faults;
}

std::string chunk_sizes_text(const std::vector<std::int64_t>& calls) {
  std::vector<std::string> sizes;
  sizes.reserve(calls.size());
  for (const std::int64_t bytes : calls) sizes.push_back(byte_size_text(static_cast<std::uint64_t>(bytes)));
  if (std::ranges::count(calls, calls.front()) == std::ssize(calls)) return "chunks of " + sizes.front();
  return fmt::format("chunks of {} in calls 1 to {}", listed(sizes), calls.size());
}

}  // namespace chunkproof::inline core
