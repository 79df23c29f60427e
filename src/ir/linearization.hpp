// One run of an event graph, taken as far as it goes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/event_graph.hpp"

namespace chunkproof::inline ir {

/// The edges the other way round.
class Successors {
 public:
  explicit Successors(const Precedence& edges, std::span<const Arc> extra = {});

  /// Those by `edges` come last, in descending order.
  std::span<const EventId> of(EventId event) const {
    return {targets_.data() + starts_[event.index()], targets_.data() + starts_[event.index() + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<EventId> targets_;
};

class Linearization {
 public:
  /// Runs each strand for as long as it can before it turns to the next, which keeps a step's events together.
  Linearization(const EventGraph& graph, const Precedence& edges, std::span<const Arc> extra = {});
  /// A given run of a graph with `event_count` events.
  Linearization(std::vector<EventId> order, std::size_t event_count);

  const std::vector<EventId>& order() const { return order_; }
  /// Without counters nothing ever disables an event, so one that this run does not reach is reached by none.
  bool is_complete() const { return order_.size() == position_.size(); }
  bool reaches(EventId event) const { return position_[event.index()] >= 0; }
  std::int32_t position(EventId event) const { return position_[event.index()]; }

  /// The events that must come before any of `events`, in this run's order.
  std::vector<EventId> past_of(std::span<const EventId> events, const Precedence& edges) const;
  std::vector<EventId> past_of(EventId event, const Precedence& edges) const { return past_of({&event, 1}, edges); }

 private:
  std::vector<EventId> order_;
  std::vector<std::int32_t> position_;
};

/// The most steps that must run one after another. Needs a complete run.
std::size_t longest_path(const EventGraph& graph, const Linearization& run);

}  // namespace chunkproof::inline ir
