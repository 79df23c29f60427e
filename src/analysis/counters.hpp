// From counters to edges.
//
// A run pairs each counter's n-th take with its n-th post. Suppose that with those edges a counter's posts form a
// chain, and so do its takes. Then by induction along any run, the events done so far are a beginning of each chain,
// so every run pairs them alike.
#pragma once

#include <span>

#include "ir/linearization.hpp"

namespace chunkproof::analysis {

/// A run of `edges` and the graph's counters that begins with `prefix` and goes as far as it can, earlier calls first.
Linearization run_with_counters(const EventGraph& graph, const Precedence& edges, std::span<const EventId> prefix = {});

/// Adds the edges that hold in every run, and keeps only the counters that they do not settle. Needs a complete run.
void settle_counters(EventGraph& graph, const Linearization& run);

/// Replaces every counter by the edges of this run's matching. Any run of the result is a run of `graph`.
EventGraph with_matching_of(EventGraph graph, const Linearization& run);

}  // namespace chunkproof::analysis
