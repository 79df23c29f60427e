// What there is to prove of a plan, and the checks that need no call size.
#pragma once

#include <optional>

#include "findings/findings.hpp"
#include "plan/execution.hpp"
#include "plan/sizes.hpp"
#include "verify/goal.hpp"

namespace chunkproof {

/// These operations round their offsets down to whole words.
constexpr bool adds_plain_data(OpType type) {
  return type >= OpType::re && type <= OpType::rres;
}
constexpr std::int64_t sum_word_bytes = 16;

/// Enough for a rank to come back to the half of a double scratch that a slow peer still reads.
constexpr std::int32_t calls_checked = 3;

struct PlanTask : Goal {
  Placement placement = Placement::in_place;
  std::vector<BufferSizes> buffers;
  /// The largest call.
  std::uint64_t max_bytes = 0;

  Execution unroll(const Plan& plan, std::int64_t chunk_bytes, std::int32_t calls, const Deadline& deadline) const {
    return chunkproof::unroll(plan, buffers, placement, chunk_bytes, calls, deadline);
  }
};

/// Fills `subject`. Nothing if the findings leave no plan to analyse. Throws InputError if the options do not fit the
/// plan, and Undecided for an unknown operation.
std::optional<PlanTask> prepare(const Plan& plan, const CheckOptions& options, Subject& subject, Findings& findings);

/// Reports the operands that run past their buffers. False if there is one.
bool check_bounds(const Plan& plan, const PlanTask& task, const Execution& execution, Findings& findings);

}  // namespace chunkproof
