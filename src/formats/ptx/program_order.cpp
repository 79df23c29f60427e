// The events of a recording with the edges that its program fixes: within threads, at meetings, launches and ends.
#include <set>

#include "formats/ptx/lowering.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

/// A search for paths would spend its time on the many threads and lanes that lead nowhere new. So each edge that it
/// can do without is marked as implied.
class ProgramOrder {
 public:
  explicit ProgramOrder(const Events& events) : events_(events) {}

  EventGraph graph() && {
    graph_.events.reserve(events_.count());
    for (EventId event(0); event.index() < events_.count(); ++event.value) {
      tick();
      if (event == events_.first(events_[event].record)) begin_action(event);
      add_event(event);
    }
    graph_.strand_count = graph_.roots.size();
    return std::move(graph_);
  }

 private:
  void begin_action(EventId event) {
    const Record& record = events_.record_of(event);
    const Record* const before = event.value == 0 ? nullptr : &events_.record_of(EventId(event.value - 1));
    if (!record.root || before->root != record.root || before->actor != record.actor) {
      entry_ = record.root ? events_.last(*record.root) : Maybe<EventId>();
      graph_.roots.push_back(entry_);
      graph_.exits.emplace_back();
      is_entered_.push_back(false);
    }
    const Action action = events_.action_of(event);
    graph_.origins.push_back({action.step, StrandId(graph_.roots.size() - 1), event, action.call, action.round});
  }

  void add_event(EventId event) {
    constexpr std::array kinds{EventKind::join, EventKind::load, EventKind::store, EventKind::spoil, EventKind::claim};
    const Events::Lane& lane = events_[event];
    const Record& record = events_.record_of(event);
    const EventKind kind = kinds[static_cast<std::size_t>(lane.role)];
    graph_.events.push_back({.kind = kind,
                             .phase = lane.phase,
                             .origin = OriginId(graph_.origins.size() - 1),
                             .cell = kind == EventKind::join ? Maybe<CellId>() : lane.cell});
    graph_.sharings.push_back(lane.sharing);
    if (entry_) {
      add_edges_in_strand(event);
    } else {
      add_edges_into_strand(event);
    }
    if (!entry_ || record.awaited || (record.kind == Record::Kind::wait && event == events_.pass(lane.record))) {
      entry_ = event;
      is_entered_.back() = true;
    }
    for (const EventId operand : events_.operands(event))
      graph_.edges.add_edge({operand, EdgeKind::program, Strength::implied, true});
    graph_.edges.add_event();
  }

  /// For a meeting or an order. A thread that has not waited since its root leads only back to that, so one such thread
  /// is enough for each root.
  void add_edges_into_strand(EventId event) {
    const Record& record = events_.record_of(event);
    const bool ends_strands = !record.threads.empty() || record.is_order(Order::Kind::end);
    std::set<EventId> reached_roots;
    for (const RecordId previous : record.previous) {
      const EventId from = events_.last(previous);
      const std::size_t strand = graph_.strand(from).index();
      const bool is_implied = ends_strands && !is_entered_[strand] && !graph_.exits[strand] &&
                              !reached_roots.insert(*graph_.roots[strand]).second;
      if (is_implied) graph_.exits[strand] = {from, event};
      graph_.edges.add_edge({from, EdgeKind::program, is_implied ? Strength::implied : Strength::visible});
    }
  }

  /// A search finds a strand's earlier events by their phases. So it needs only the edge from the entry, and those
  /// within one phase.
  void add_edges_in_strand(EventId event) {
    const Events::Lane& lane = events_[event];
    const Record& record = events_.record_of(event);
    const EventId first = events_.first(lane.record);
    const auto add_implied = [&](EventId from) {
      if (entry_ != Maybe(from)) graph_.edges.add_edge({from, EdgeKind::program, Strength::implied});
    };
    graph_.edges.add_edge({*entry_});
    EventId before(event.value - 1);
    if (event == first) {
      if (record.awaited) graph_.edges.add_edge({events_.last(*record.awaited)});
      for (const RecordId previous : record.previous) {
        if (record.awaited != Maybe(previous)) add_implied(events_.last(previous));
      }
    } else if (events_[before].phase != lane.phase) {
      for (const std::int32_t phase = events_[before].phase; before >= first && events_[before].phase == phase;
           --before.value)
        add_implied(before);
    } else if (events_[before].part == lane.part) {
      graph_.edges.add_edge({before});
    } else {
      add_implied(events_.before_phase_of(event));
    }
  }

  const Events& events_;
  EventGraph graph_{.cell_count = events_.cells().layout().cell_count(), .is_of_one_run = true};
  /// The last event through which others lead into the current strand.
  Maybe<EventId> entry_;
  /// For each strand, whether others lead into it other than through a root.
  std::vector<bool> is_entered_;
};

}  // namespace

EventGraph graph_without_waits(const Events& events) {
  return ProgramOrder(events).graph();
}

}  // namespace chunkproof::ptx
