// Proves a plan for every caller, or finds calls in which it fails.
#pragma once

#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"
#include "support/deadline.hpp"

namespace chunkproof {

/// As `check` does for a schedule. The judge is called once for each sequence of calls that is unrolled.
Result check_plan(const Plan& plan, const CheckOptions& options, const Deadline& deadline, const OutputJudge& judge);

}  // namespace chunkproof
