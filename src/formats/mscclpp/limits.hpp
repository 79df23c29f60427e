// What the executor cannot take. Of its fixed arrays it checks only that of operations, and overruns the others.
#pragma once

#include "core/claim.hpp"
#include "core/findings.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

Needs needs_of(const Plan& plan);

void check_limits(const Plan& plan, Findings& findings);

}  // namespace chunkproof::mscclpp
