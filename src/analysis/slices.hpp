// Cuts an event graph into questions that can be asked apart.
#pragma once

#include <span>
#include <vector>

#include "analysis/race_scan.hpp"
#include "analysis/skeleton.hpp"
#include "analysis/values.hpp"
#include "core/specification.hpp"
#include "ir/queries.hpp"

namespace chunkproof::analysis {

struct CycleSlice {
  /// The graph's event for each of the query's.
  std::vector<EventId> events;
  CycleQuery query;
};

/// `edges` without those from one call to another, if those all lead forward and so lie on no cycle.
Precedence within_calls(const EventGraph& graph, const Precedence& edges);

/// One slice for each connected part, since a cycle lies within one. Checks that they hold every event and edge.
std::vector<CycleSlice> cycle_slices(const Precedence& edges);

/// The batch's conflicts with only the edges along their chains. Fewer edges allow more runs, so no race here is no
/// race at all, however the chains were chosen.
RaceQuery race_slice(const EventGraph& graph, const OrderedBatch& batch);

/// One conflict with every edge that could order it: those in the past of its later event, back to its earlier one.
RaceQuery race_slice(const EventGraph& graph, const Linearization& linearization, Conflict conflict);

SumQuery sum_slice(const Values& values, ValueId found, Terms expected);

struct Demand {
  CellId cell;
  Sum expected;
};

/// One for each output.
std::vector<Demand> demands_of(const Specification& specification, const Layout& layout);

/// Every event that edges or shared cells connect to one of `seeds`, in ascending order.
std::vector<EventId> connected_to(const EventGraph& graph, std::span<const EventId> seeds);

/// The whole question on `events`, which must be in ascending order and closed under edges and shared cells.
RunQuery run_slice(const EventGraph& graph, const Precedence& edges, const std::vector<EventId>& events,
                   const std::vector<Demand>& demands);

/// The accesses that can decide what one cell holds in the end, whatever their order.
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
