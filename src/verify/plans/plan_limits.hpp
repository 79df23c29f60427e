// The executor's fixed arrays. It checks only the number of operations, and overruns the others.
#pragma once

#include "findings/findings.hpp"
#include "plan/plan.hpp"

namespace chunkproof {

void check_limits(const Plan& plan, Findings& findings);

}  // namespace chunkproof
