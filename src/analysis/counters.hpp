// Settling counters: from waits that any post can end to fixed edges.
//
// In a run, a counter's n-th take uses its n-th post. Which events those are can differ from run to run, so the
// matching of one run is only a guess at edges. Each guess comes with conditions, pairs of events that must be ordered:
// for a whole counter, that its posts form a chain and so do its takes.
//
// Guesses may support one another, as when a signal is ordered by the answer to the one before it. So all are added,
// and those whose conditions fail are dropped until none does: a greatest fixed point. What is left holds by induction
// along any run. While all edges have been respected so far, the posts and takes made are a beginning of each chain,
// so the next take can pass only after the post that the guess gives it. The certificate checker checks the same
// conditions again.
#pragma once

#include <span>

#include "ir/linearization.hpp"

namespace chunkproof::analysis {

/// Adds the edges that hold in every run, and keeps only the counters that they do not settle. Gives the chains for
/// their conditions. Needs a complete run.
Chains settle_counters(EventGraph& graph, const Linearization& run);

/// Replaces every counter by the edges of this run's matching. Any run of the result is a run of `graph`.
EventGraph with_matching_of(EventGraph graph, const Linearization& run);

// One run of a graph with counters. Its choices of which post ends which wait are the first guess at a matching.

/// A run of `edges` and the graph's counters that begins with `prefix` and goes as far as it can, earlier calls first.
Linearization run_with_counters(const EventGraph& graph, const Precedence& edges, std::span<const EventId> prefix = {});

}  // namespace chunkproof::analysis
