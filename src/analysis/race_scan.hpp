// Goes through a graph's conflicts, and finds for each a chain that orders it or else that there is none.
#pragma once

#include <functional>

#include "analysis/reachability.hpp"

namespace chunkproof::analysis {

struct RaceScan {
  std::vector<Conflict> races;
  /// A race is dear to establish, so the scan stops once those it has found have cost about as much as a proof.
  bool is_complete = true;
  Chains chains;
};

/// The conflicts of one strand or root that are ordered. Their chains use no links but their own.
struct OrderedBatch {
  std::span<const Conflict> conflicts;
  /// For those of `conflicts` that have one, in the same order.
  std::span<const Chains::Chain> chains;
  /// Of the whole scan so far.
  std::span<const Chains::Link> links;
};
using OnOrdered = std::function<void(const OrderedBatch&)>;

RaceScan scan_for_races(const EventGraph& graph, const Linearization& linearization, const OnOrdered& on_ordered = {});

/// The same for some of the conflicts, in order of their later event.
RaceScan scan_conflicts(const EventGraph& graph, std::span<const Conflict> conflicts, PathSearch& search,
                        const OnOrdered& on_ordered = {});

}  // namespace chunkproof::analysis
