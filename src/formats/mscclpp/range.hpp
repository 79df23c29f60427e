// Proves a plan for every caller in its range of sizes, or finds calls in which it fails.
#pragma once

#include "formats/mscclpp/task.hpp"
#include "ir/checker.hpp"

namespace chunkproof::mscclpp {

void check_range(const Plan& plan, const PlanTask& task, Checker& checker);

/// States what calls in these settings prove by themselves. Throws InputError if one is outside the range.
void claim_samples(const Plan& plan, const PlanTask& task, const CheckOptions& options,
                   std::span<const Setting> settings, Result& result, Findings& findings);

}  // namespace chunkproof::mscclpp
