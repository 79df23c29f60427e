// The accesses that can decide what one cell holds in the end, whatever their order.
#pragma once

#include "analysis/skeleton.hpp"
#include "analysis/slices.hpp"

namespace chunkproof::analysis {

class Lineage {
 public:
  explicit Lineage(const EventGraph& graph);

  /// The stores to `cell`, the loads that they add up, the stores to the cells of those, and so on.
  std::vector<EventId> of(CellId cell) const;
  /// The whole question for one cell. `skeleton` must keep `events`, which are that cell's lineage.
  RunQuery query(const Skeleton& skeleton, const std::vector<EventId>& events, const Demand& demand) const;

 private:
  const EventGraph& graph_;
  /// For each cell.
  std::vector<std::vector<EventId>> stores_;
};

}  // namespace chunkproof::analysis
