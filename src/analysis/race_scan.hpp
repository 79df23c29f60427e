// Goes through a graph's conflicts and sets aside those for which no ordering path exists.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/reachability.hpp"
#include "support/deadline.hpp"

namespace chunkproof::analysis {

struct RaceScan {
  std::vector<Conflict> races;
  /// A race is dear to establish, so the scan stops once those it has found have cost about as much as a proof.
  bool is_complete = true;
};

using OrderedConflicts = std::function<void(std::span<const Conflict> conflicts, Paths paths)>;

/// `on_ordered`, if given, receives all other conflicts, a strand or root at a time, with the paths that order them.
RaceScan scan_for_races(const EventGraph& graph, const Linearization& linearization, const Deadline& deadline,
                        const OrderedConflicts& on_ordered = {});

/// The same for some of the conflicts, in order of their later event.
RaceScan scan_conflicts(const EventGraph& graph, std::span<const Conflict> conflicts, PathSearch& search,
                        const Deadline& deadline, const OrderedConflicts& on_ordered = {});

}  // namespace chunkproof::analysis
