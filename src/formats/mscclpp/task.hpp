// What there is to prove of a plan, and the checks that need no call size.
#pragma once

#include <optional>

#include "core/findings.hpp"
#include "core/goal.hpp"
#include "formats/mscclpp/unrolling/execution.hpp"
#include "formats/mscclpp/unrolling/sizes.hpp"

namespace chunkproof::mscclpp {

struct PlanTask : Goal {
  Flows flows;
  Placement placement = Placement::in_place;
  std::vector<BufferSizes> buffers;
  /// The largest call that was asked for.
  std::uint64_t max_bytes = 0;
  PlanSizes sizes;
  /// On the newest executor that was asked for, unless this is a copy for another.
  Launching launching;

  Addressing addressing(const Plan& plan, CallSizes calls) const {
    return {plan, flows, buffers, placement, std::move(calls), launching};
  }
  PlanTask launched(Launching other) const {
    PlanTask copy = *this;
    copy.launching = other;
    return copy;
  }
  Execution unroll(const Plan& plan, CallSizes calls) const {
    return mscclpp::unroll(addressing(plan, std::move(calls)));
  }
};

/// Fills `subject`. Nothing if the findings leave no plan to analyse. Throws InputError if the options do not fit the
/// plan, and Undecided for an unknown operation.
std::optional<PlanTask> prepare(const Plan& plan, const CheckOptions& options, Subject& subject, Findings& findings);

/// Reports the operands that run past their buffers or split words. False if there is one.
bool check_bounds(const Plan& plan, const PlanTask& task, const Execution& execution, Findings& findings);

}  // namespace chunkproof::mscclpp
