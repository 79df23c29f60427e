// The obligations for some calls of given sizes, with a replayed run for each fault.
#pragma once

#include "check/matchings.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof {

/// If it gives up after it has found something, that still counts, and the inquiry has the reason.
std::vector<Finding> check_calls(const Plan& plan, const PlanTask& task, const CallSizes& sizes, Inquiry& inquiry,
                                 MatchingSearch& matchings);

}  // namespace chunkproof
