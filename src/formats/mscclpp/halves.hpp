// Where the second half of a double scratch begins. The executor sizes that scratch from the allocation which holds
// the input, and takes the middle of it, aligned or not.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof::mscclpp {

/// Reports an allocation of a covered call's size that misaligns the second half.
void check_halves_of_whole_allocations(const Plan& plan, const PlanTask& task, Findings& findings);

/// Reports another allocation that misplaces it.
void check_halves_of_other_allocations(const Plan& plan, const PlanTask& task, Findings& findings);

}  // namespace chunkproof::mscclpp
