// What goes wrong before the first operation: in MSCCL++'s loader, in setting up connections, or at the launch.
#pragma once

#include "findings/findings.hpp"
#include "plan/plan.hpp"
#include "verify/options.hpp"

namespace chunkproof {

void check_setup(const Plan& plan, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof
