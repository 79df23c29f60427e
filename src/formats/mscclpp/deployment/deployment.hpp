// A set of plans on one executor, any of which may follow any other.
#pragma once

#include "formats/mscclpp/deployment/argument.hpp"
#include "formats/mscclpp/program.hpp"

namespace chunkproof::mscclpp {

/// Each program comes with its file. Throws InputError unless all are plans for one number of ranks.
std::unique_ptr<Program> deployment_of(std::vector<std::pair<std::string, std::unique_ptr<Program>>> programs);

/// Plans are set up at their first calls, and so in any order. Each fault goes to the member whose requests go astray.
void check_port_ids(std::vector<Member>& members, const CheckOptions& options);

/// For each collective and placement, warns of gaps and overlaps, and notes the sizes that no plan takes.
void report_ranges(const std::vector<PlanTask>& tasks, Findings& findings);

}  // namespace chunkproof::mscclpp
