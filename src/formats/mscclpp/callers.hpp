// What a plan asks of its callers. A context of the executor keeps buffers from call to call, and some addresses count
// from an allocation's start. What one caller can break is a warning, and what all ranks must agree on an assumption.
#pragma once

#include <string>
#include <vector>

#include "core/findings.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof::mscclpp {

void warn_of_caller_contracts(const Plan& plan, const PlanTask& task, Findings& findings);

std::vector<std::string> assumptions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options);

}  // namespace chunkproof::mscclpp
