// What a plan asks of its callers. A context of the executor keeps buffers from call to call, and some addresses count
// from an allocation's start. What a caller can break is an error that a promise lifts, and what all ranks must
// agree on is an assumption.
#pragma once

#include <string>
#include <vector>

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof::mscclpp {

/// Reports the allocations, and the changes between them, that break the plan and that no promise rules out.
void check_buffer_contracts(const Plan& plan, const PlanTask& task, const CheckOptions& options, Findings& findings);

std::vector<std::string> assumptions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options);

/// The calls within the range of sizes that a proof leaves out.
std::vector<std::string> exclusions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options);

// Where the second half of a double scratch begins. The executor sizes that scratch from the allocation which holds
// the input, and takes the middle of it, aligned or not.

/// Reports an allocation of a covered call's size that misaligns the second half.
void check_halves_of_whole_allocations(const Plan& plan, const PlanTask& task, Findings& findings);

/// Reports another allocation that misplaces it.
void check_halves_of_other_allocations(const Plan& plan, const PlanTask& task, Findings& findings);

}  // namespace chunkproof::mscclpp
