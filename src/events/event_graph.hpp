// The format-neutral form of a schedule: events, the edges that order them, and the memory that they touch.
//
// A run is any order of the events that respects the edges. A load's value is what its cell holds; any other
// event's value is the sum of the values on its incoming edges, and a store writes that.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "schedule/layout.hpp"
#include "schedule/schedule.hpp"

namespace chunkproof {

using EventId = Id<struct EventTag>;
using OriginId = Id<struct OriginTag>;
/// Events with consecutive ids that belong to one agent, such as a thread block.
using StrandId = Id<struct StrandTag>;

enum class EventKind : std::uint8_t {
  /// Only orders others.
  join,
  load,
  /// Takes a chunk from a FIFO, puts one in, or does both at once.
  transfer,
  store,
};

struct Event {
  EventKind kind = EventKind::join;
  /// Tells the loads of one lane apart.
  std::uint8_t operand = 0;
  std::int32_t lane = 0;
  /// Program edges lead from each event to every event of a higher phase in its strand. Events of one phase are
  /// ordered only by their own edges.
  std::int32_t phase = 0;
  OriginId origin;
  /// Only in a load or a store.
  Maybe<CellId> cell;
};

/// The step that some events with consecutive ids come from.
struct Origin {
  StepRef step;
  StrandId strand;
  EventId first;
};

enum class EdgeKind : std::uint8_t { program, flag, message, credit };

enum class Strength : std::uint8_t {
  /// Enough for waiting, and to keep a write after a read.
  executes_before,
  /// Also carries earlier writes along.
  visible,
};

struct Edge {
  EventId from;
  EdgeKind kind = EdgeKind::program;
  Strength strength = Strength::visible;
  bool carries_value = false;
};

/// The edges into each event, stored back to back.
class Precedence {
 public:
  std::size_t event_count() const { return ends_.size() - 1; }
  std::size_t edge_count() const { return edges_.size(); }
  std::span<const Edge> into(EventId event) const {
    return {edges_.data() + ends_[event.index()], edges_.data() + ends_[event.index() + 1]};
  }

  void reserve(std::size_t events, std::size_t edges) {
    ends_.reserve(events + 1);
    edges_.reserve(edges);
  }
  /// Edges are added event by event: first those into it, then the event.
  void add_edge(const Edge& edge) { edges_.push_back(edge); }
  void add_event() { ends_.push_back(static_cast<std::uint32_t>(edges_.size())); }

 private:
  std::vector<std::uint32_t> ends_{0};
  std::vector<Edge> edges_;
};

/// An edge with both its ends.
struct Arc {
  EventId to;
  Edge edge;
};

/// The chunks that pass through one connection, in order.
struct Fifo {
  struct Passage {
    EventId send;
    EventId receive;
  };
  std::vector<Passage> chunks;
};

struct EventGraph {
  std::vector<Event> events;
  std::vector<Origin> origins;
  /// With unbounded FIFOs.
  Precedence edges;
  std::vector<Fifo> fifos;
  std::size_t strand_count = 0;
  std::size_t cell_count = 0;
  /// Whether every run pairs the same sends with the same receives, so that edges say all there is to say.
  bool matching_is_fixed = true;

  const Event& operator[](EventId event) const { return events[event.index()]; }
  const Origin& origin(EventId event) const { return origins[(*this)[event].origin.index()]; }
  StepRef step(EventId event) const { return origin(event).step; }
  StrandId strand(EventId event) const { return origin(event).strand; }
  /// The last event of the step that `event` comes from.
  EventId last_of_step(EventId event) const {
    const std::size_t next = (*this)[event].origin.index() + 1;
    return EventId((next < origins.size() ? origins[next].first.index() : events.size()) - 1);
  }
};

}  // namespace chunkproof
