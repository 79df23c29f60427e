// What a plan asks of its callers. A context of the executor keeps buffers from call to call, and some addresses count
// from an allocation's start. What a caller can break is an error that a promise lifts, and what all ranks must
// agree on is an assumption.
#pragma once

#include <string>
#include <vector>

#include "core/findings.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof::mscclpp {

/// Reports the allocations, and the changes between them, that break the plan and that no promise rules out.
void check_buffer_contracts(const Plan& plan, const PlanTask& task, const CheckOptions& options, Findings& findings);

std::vector<std::string> assumptions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options);

/// The calls within the range of sizes that a proof leaves out.
std::vector<std::string> exclusions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options);

}  // namespace chunkproof::mscclpp
