#include "core/result.hpp"

#include <algorithm>

namespace chunkproof::inline core {

void cut_off(Coverage& covers, std::optional<std::uint64_t> max_bytes, std::string_view why) {
  if (!max_bytes || (covers.max_bytes && *covers.max_bytes <= *max_bytes)) return;
  covers.max_bytes = max_bytes;
  covers.remark = why;
}

bool Result::is_proved_but_for_hazards() const {
  const auto is_fault = [](const Finding& finding) {
    return finding.severity == Severity::error && !is_hazard(finding.kind);
  };
  return is_proved_for_some_callers() && std::ranges::none_of(findings, is_fault);
}

int exit_status(const std::vector<Result>& results) {
  const auto occurs = [&](Verdict verdict) { return std::ranges::count(results, verdict, &Result::verdict) > 0; };
  if (occurs(Verdict::internal_error)) return internal_error_status;
  if (occurs(Verdict::invalid)) return invalid_status;
  if (occurs(Verdict::violated)) return 1;
  return occurs(Verdict::unknown) ? unknown_status : 0;
}

}  // namespace chunkproof::inline core
