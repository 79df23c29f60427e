// Writes that are sure to have been made before a later access, but not to be visible to it.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// Whether some edge or counter orders events without carrying earlier writes along.
bool has_unfenced_waits(const EventGraph& graph);

/// The graph without those edges and counters.
EventGraph without_unfenced_waits(EventGraph graph);

/// The writes, each with the next access to its cell in `run`, that no path of fenced edges leads to.
std::vector<Conflict> unpublished_writes(const EventGraph& graph, const Linearization& run);

/// Needs a model without races.
void report_weak_ordering(const Model& model, Findings& findings);

}  // namespace chunkproof::check
