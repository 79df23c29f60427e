// The event graph as it waits with real FIFOs.
#pragma once

#include <vector>

#include "core/trace.hpp"
#include "ir/event_graph.hpp"

namespace chunkproof {

/// The graph's edges and those that `fifos` adds. A step moves its messages one after another and each as a whole,
/// and a message waits for the slot of the one `slots` before it. These edges depend on the size of the call, so
/// they count for deadlock and never against a race.
Precedence with_credits(const EventGraph& graph, const Fifos& fifos);

/// `edges` and `extra` together.
Precedence with_arcs(const Precedence& edges, const std::vector<Arc>& extra);

}  // namespace chunkproof
