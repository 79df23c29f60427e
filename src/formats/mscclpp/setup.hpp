// What goes wrong before the first operation: in MSCCL++'s loader, in setting up connections, or at the launch.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

void check_setup(const Plan& plan, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof::mscclpp
