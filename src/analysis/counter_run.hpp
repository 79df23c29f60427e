// One run of a graph with counters. Its choices of which post ends which wait are the first guess at a matching.
#pragma once

#include "ir/linearization.hpp"

namespace chunkproof::analysis {

/// A run of `edges` and the graph's counters that begins with `prefix` and goes as far as it can, earlier calls first.
Linearization run_with_counters(const EventGraph& graph, const Precedence& edges, std::span<const EventId> prefix = {});

}  // namespace chunkproof::analysis
