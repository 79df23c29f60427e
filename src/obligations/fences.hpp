// Writes that are sure to have been made before a later access, but not to be visible to it.
#pragma once

#include <vector>

#include "ir/event_graph.hpp"
#include "ir/linearization.hpp"

namespace chunkproof::obligations {

/// Whether some edge or counter orders events without carrying earlier writes along.
bool has_unfenced_waits(const EventGraph& graph);
/// The graph without those edges and counters.
EventGraph without_unfenced_waits(EventGraph graph);
/// The writes, each with the next access to its cell in `run`, that no path of fenced edges leads to.
std::vector<Conflict> unpublished_writes(const EventGraph& graph, const Linearization& run);

}  // namespace chunkproof::obligations
