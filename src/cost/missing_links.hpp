// The finding for bytes or signals between ranks that the topology does not join.
#pragma once

#include <functional>

#include "core/findings.hpp"
#include "cost/workload.hpp"

namespace chunkproof::cost {

void report_missing_links(const EventGraph& graph, const Workload& workload, const Topology& topology,
                          const std::function<ShownStep(StepRef)>& show, Findings& findings);

}  // namespace chunkproof::cost
