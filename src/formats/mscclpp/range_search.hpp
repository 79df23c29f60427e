// Looks for calls in which a plan fails, when they are launched in one way, and proves that there are none.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "formats/mscclpp/task.hpp"
#include "ir/checker.hpp"

namespace chunkproof::mscclpp {

/// Each search gives whether it has found a fault. What it cannot decide becomes the checker's reason.
class RangeSearch {
 public:
  RangeSearch(const Plan& plan, const PlanTask& task, Checker& checker, Findings& findings);

  bool fails_at_first_size();
  /// At one size, which may be one that a release slices wrongly.
  bool fails_at(std::int64_t chunk_bytes) { return shows_fault(same_calls(chunk_bytes)); }
  /// Needs a plan that is right at its first size.
  bool fails_at_other_sizes();

  /// Whether it lies in the range, and callers have not promised to avoid it.
  bool is_covered(std::int64_t chunk_bytes) const;

 private:
  /// At most.
  std::int64_t turns_at(std::int64_t chunk_bytes) const;
  CallSizes same_calls(std::int64_t chunk_bytes) const;
  std::string call_text(std::int64_t chunk_bytes) const;
  void leave_open(std::string what);

  std::vector<Finding> findings_in(const CallSizes& calls);
  void check_calls(const CallSizes& calls, Findings& found);
  void keep(std::vector<Finding> found);
  void name_sizes(Finding& fault, const CallSizes& calls) const;
  bool shows_fault(const CallSizes& calls);

  bool fails_with_more_rounds(std::int64_t rounds);
  void narrow_down(std::int64_t good, std::int64_t bad, std::vector<Finding>& found);
  std::vector<CallSizes> samples() const;
  bool fails_in_samples();

  const Plan& plan_;
  const PlanTask& task_;
  const PlanSizes& sizes_;
  Checker& checker_;
  Findings& findings_;
  std::int64_t turns_in_round_ = 0;
  std::set<CallSizes> tried_;
};

/// Widens `bounds` to these calls.
void count_as_unrolled(const Plan& plan, const CallSizes& calls, Bounds& bounds);

}  // namespace chunkproof::mscclpp
