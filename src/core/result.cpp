#include "core/result.hpp"

#include <algorithm>

namespace chunkproof {

int exit_status(const std::vector<Result>& results) {
  const auto occurs = [&](Verdict verdict) { return std::ranges::count(results, verdict, &Result::verdict) > 0; };
  if (occurs(Verdict::internal_error)) return internal_error_status;
  if (occurs(Verdict::invalid)) return 2;
  if (occurs(Verdict::violated)) return 1;
  return occurs(Verdict::unknown) ? 3 : 0;
}

}  // namespace chunkproof
