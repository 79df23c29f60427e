// A graph cut down to the events that a question about matchings names. All others wait only for edges, so they can
// happen just before whatever needs them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ir/linearization.hpp"

namespace chunkproof::analysis {

class Skeleton {
 public:
  /// Keeps `named` and the events of the graph's counters; with `call`, of the queues and that call's counters. Needs a
  /// complete run.
  Skeleton(const EventGraph& graph, const Linearization& run, std::vector<EventId> named,
           std::optional<std::int32_t> call = {});

  std::size_t size() const { return events_.size(); }
  std::uint32_t number_of(EventId event) const;
  std::vector<LocalCounter> counters() const;
  /// For each event kept, the nearest kept ones that it follows along `edges`, which `run` must respect.
  LocalGraph order_along(const Precedence& edges) const;
  /// A run's beginning with these events in this order.
  std::vector<EventId> filled_in(std::span<const std::uint32_t> order) const;

 private:
  const EventGraph& graph_;
  const Linearization& run_;
  std::vector<EventId> events_;
  std::vector<const Counter*> counters_;
};

}  // namespace chunkproof::analysis
