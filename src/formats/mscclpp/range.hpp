// Proves a plan for every caller in its range of sizes, or finds calls in which it fails.
#pragma once

#include "formats/mscclpp/task.hpp"
#include "ir/checker.hpp"

namespace chunkproof::mscclpp {

void check_range(const Plan& plan, const PlanTask& task, Checker& checker);

}  // namespace chunkproof::mscclpp
