// The event graph as it waits with real FIFOs.
#pragma once

#include <vector>

#include "core/trace.hpp"
#include "ir/event_graph.hpp"

namespace chunkproof::analysis {

/// The edges that `fifos` adds. A step moves its messages one after another and each as a whole, and a message waits
/// for the slot of the one `slots` before it.
std::vector<Arc> credit_arcs(const EventGraph& graph, const Fifos& fifos);

inline Precedence with_credits(const EventGraph& graph, const Fifos& fifos) {
  return with_arcs(graph.edges, credit_arcs(graph, fifos));
}

}  // namespace chunkproof::analysis
