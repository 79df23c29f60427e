#include "analysis/slices.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::analysis {
namespace {

class Components {
 public:
  explicit Components(const Precedence& edges) : parent_(edges.event_count()) {
    for (std::size_t event = 0; event < parent_.size(); ++event) parent_[event] = EventId(event);
    for (std::size_t event = 0; event < parent_.size(); ++event) {
      for (const Edge& edge : edges.into(EventId(event))) join(edge.from, EventId(event));
    }
  }

  /// The lowest event of the component.
  EventId first_of(EventId event) {
    while (parent_[event.index()] != event) event = parent_[event.index()] = parent_[parent_[event.index()].index()];
    return event;
  }

  void join(EventId one, EventId other) {
    one = first_of(one);
    other = first_of(other);
    parent_[std::max(one, other).index()] = std::min(one, other);
  }

 private:
  std::vector<EventId> parent_;
};

/// Numbers things in the order in which they are first asked about.
template <class IdType>
class Numbering {
 public:
  std::uint32_t operator()(IdType id) { return numbers_.try_emplace(id.value, size()).first->second; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(numbers_.size()); }

 private:
  std::unordered_map<std::int32_t, std::uint32_t> numbers_;
};

RunQuery::Output output_for(const Demand& demand, Numbering<CellId>& cell_number) {
  RunQuery::Output output{cell_number(demand.cell)};
  for (const Term& term : demand.expected) output.expected.emplace_back(cell_number(term.source), term.times);
  return output;
}

/// (to, from).
using Arcs = std::vector<std::pair<EventId, EventId>>;

/// Skips the events that only lead on to one other, and drops those that lead nowhere. Every arc left is a path.
Arcs without_waypoints(std::span<const Conflict> conflicts, Arcs arcs) {
  make_set(arcs);
  // A waypoint's successor; any other event is its own.
  std::unordered_map<std::int32_t, EventId> next;
  for (const auto& [to, from] : arcs) {
    if (const auto [entry, is_first] = next.try_emplace(from.value, to); !is_first) entry->second = from;
  }
  for (const Conflict& conflict : conflicts) {
    for (const EventId access : {conflict.earlier, conflict.later}) next[access.value] = access;
  }
  Arcs kept;
  for (const auto& [to, from] : arcs) {
    if (next[from.value] != from) continue;
    auto end = next.find(to.value);
    while (end != next.end() && end->second.value != end->first) end = next.find(end->second.value);
    if (end != next.end()) kept.emplace_back(end->second, from);
  }
  return kept;
}

RaceQuery race_query(std::span<const Conflict> conflicts, const Arcs& arcs) {
  Numbering<EventId> number;
  RaceQuery query;
  for (const Conflict& conflict : conflicts) {
    const std::uint32_t earlier = number(conflict.earlier);
    query.pairs.emplace_back(earlier, number(conflict.later));
  }
  std::vector<std::pair<std::uint32_t, std::uint32_t>> local;
  for (const auto& [to, from] : arcs) {
    const std::uint32_t target = number(to);
    local.emplace_back(target, number(from));
  }
  make_set(local);
  auto arc = local.begin();
  for (std::uint32_t event = 0; event < number.size(); ++event) {
    for (; arc != local.end() && arc->first == event; ++arc) query.graph.predecessors.push_back(arc->second);
    query.graph.add_event();
  }
  return query;
}

/// A kernel's step moves a vector or a whole buffer. Where the path leaves it at its end, and comes to the other step
/// at its beginning, one pair stands for all their cells.
Conflict in_whole_steps(const EventGraph& graph, Conflict conflict, Conflict path) {
  const EventId last = graph.last_of_step(conflict.earlier);
  const EventId first = graph.origin(conflict.later).first;
  return {last <= path.earlier ? last : conflict.earlier, path.later <= first ? first : conflict.later};
}

/// The strands of all threads lie between a kernel's event and its root, so each stretch is one arc.
RaceQuery query_with_whole_stretches(std::vector<Conflict> pairs, const std::vector<Conflict>& stretches, Arcs arcs) {
  for (const Conflict& stretch : stretches) {
    if (stretch.earlier != stretch.later) arcs.emplace_back(stretch.later, stretch.earlier);
  }
  make_set(pairs);
  return race_query(pairs, without_waypoints(pairs, std::move(arcs)));
}

}  // namespace

Precedence within_calls(const EventGraph& graph, const Precedence& edges) {
  Precedence kept;
  for (EventId event(0); event.index() < edges.event_count(); ++event.value) {
    for (const Edge& edge : edges.into(event)) {
      if (graph.call(edge.from) > graph.call(event)) return edges;
      if (graph.call(edge.from) == graph.call(event)) kept.add_edge(edge);
    }
    kept.add_event();
  }
  return kept;
}

std::vector<CycleSlice> cycle_slices(const Precedence& edges) {
  Components components(edges);
  std::vector<CycleSlice> slices;
  std::vector<std::size_t> slice_of(edges.event_count());
  std::vector<std::uint32_t> local(edges.event_count());
  for (EventId event(0); event.index() < edges.event_count(); ++event.value) {
    const EventId first = components.first_of(event);
    if (first == event) slices.emplace_back();
    slice_of[event.index()] = first == event ? slices.size() - 1 : slice_of[first.index()];
    std::vector<EventId>& members = slices[slice_of[event.index()]].events;
    local[event.index()] = static_cast<std::uint32_t>(members.size());
    members.push_back(event);
  }

  std::size_t events_placed = 0;
  std::size_t edges_placed = 0;
  for (CycleSlice& slice : slices) {
    for (const EventId event : slice.events) {
      tick();
      for (const Edge& edge : edges.into(event)) {
        ensure(slice_of[edge.from.index()] == slice_of[event.index()], "no edge leaves its slice");
        slice.query.graph.predecessors.push_back(local[edge.from.index()]);
      }
      slice.query.graph.add_event();
    }
    events_placed += slice.query.graph.size();
    edges_placed += slice.query.graph.predecessors.size();
  }
  ensure(events_placed == edges.event_count() && edges_placed == edges.edge_count(),
         "every event and edge lies in a slice");
  return slices;
}

RaceQuery race_slice(const EventGraph& graph, const OrderedBatch& batch) {
  Arcs arcs;
  // Each stands for the program edges among the events between its two.
  std::vector<Conflict> stretches;
  std::unordered_map<std::int32_t, EventId> ends;
  const auto add_links = [&](LinkId first) {
    std::vector<LinkId> added;
    LinkId at = first;
    for (; !ends.contains(at.value) && batch.links[at.index()].next; at = *batch.links[at.index()].next)
      added.push_back(at);
    const EventId end = ends.try_emplace(at.value, batch.links[at.index()].event).first->second;
    for (const LinkId link : added) {
      const EventId from = batch.links[link.index()].event;
      const EventId to = batch.links[batch.links[link.index()].next->index()].event;
      ensure(std::ranges::count(graph.edges.into(to), from, &Edge::from) > 0, "each hop of a chain is an edge");
      arcs.emplace_back(to, from);
      ends.emplace(link.value, end);
    }
    return end;
  };
  std::vector<Conflict> pairs;
  auto chain = batch.chains.begin();
  for (const Conflict& conflict : batch.conflicts) {
    if (chain == batch.chains.end() || chain->pair != conflict) {
      pairs.push_back(conflict);
      stretches.push_back(conflict);
      continue;
    }
    const Conflict path{batch.links[chain->first.index()].event, add_links(chain->first)};
    ++chain;
    pairs.push_back(graph.is_of_one_run ? in_whole_steps(graph, conflict, path) : conflict);
    stretches.push_back({pairs.back().earlier, path.earlier});
    stretches.push_back({path.later, pairs.back().later});
  }
  if (graph.is_of_one_run) return query_with_whole_stretches(std::move(pairs), stretches, std::move(arcs));
  std::ranges::sort(stretches);
  EventId next(0);
  for (const Conflict& stretch : stretches) {
    for (next = std::max(next, EventId(stretch.earlier.value + 1)); next <= stretch.later; ++next.value) {
      for (const Edge& edge : graph.edges.into(next)) {
        if (edge.kind == EdgeKind::program) arcs.emplace_back(next, edge.from);
      }
    }
  }
  return race_query(batch.conflicts, without_waypoints(batch.conflicts, std::move(arcs)));
}

RaceQuery race_slice(const EventGraph& graph, const Linearization& linearization, Conflict conflict) {
  std::vector<EventId> events = linearization.past_of(conflict.later, graph.edges);
  events.push_back(conflict.later);
  Arcs arcs;
  for (const EventId event : events) {
    for (const Edge& edge : graph.edges.into(event)) {
      if (linearization.position(edge.from) >= linearization.position(conflict.earlier))
        arcs.emplace_back(event, edge.from);
    }
  }
  return race_query({&conflict, 1}, arcs);
}

SumQuery sum_slice(const Values& values, ValueId found, Terms expected) {
  const std::vector<ValueId> parts = values.parts_of(found);
  Numbering<ValueId> number;
  for (const ValueId part : parts) {
    if (values.source(part)) number(part);
  }
  SumQuery query;
  for (const Term& term : expected) query.expected.emplace_back(number(ValueId(term.source.value)), term.times);
  std::ranges::sort(query.expected);
  query.unknowns = number.size();
  for (const ValueId part : parts) {
    if (values.source(part)) continue;
    query.additions.emplace_back(number(values.addition(part).left), number(values.addition(part).right));
    number(part);
  }
  query.found = number(found);
  return query;
}

std::vector<EventId> connected_to(const EventGraph& graph, std::span<const EventId> seeds) {
  Components components(graph.edges);
  std::vector<Maybe<EventId>> user(graph.cell_count);
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    const Maybe<CellId> cell = graph[event].cell;
    if (!cell) continue;
    if (user[cell->index()]) components.join(*user[cell->index()], event);
    user[cell->index()] = event;
  }
  if (seeds.empty()) return {};
  for (const EventId seed : seeds) components.join(seeds.front(), seed);
  std::vector<EventId> events;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    if (components.first_of(event) == components.first_of(seeds.front())) events.push_back(event);
  }
  return events;
}

std::vector<Demand> demands_of(const Specification& specification, const Layout& layout) {
  return transformed(specification.outputs(), [&](const Specification::Output& output) {
    return Demand{output.cell(layout), specification.sum(output.goal)};
  });
}

RunQuery run_slice(const EventGraph& graph, const Precedence& edges, const std::vector<EventId>& events,
                   const std::vector<Demand>& demands) {
  ensure(demands.empty() || graph.matching_is_fixed(), "edges alone decide a slice's values");
  Numbering<CellId> cell_number;
  RunQuery query;
  for (const EventId id : events) {
    const Event& event = graph[id];
    RunQuery::Event& local = query.events.emplace_back();
    local.loads = event.kind == EventKind::load;
    local.stores = event.kind == EventKind::store || event.kind == EventKind::spoil;
    if (event.cell) local.cell = cell_number(*event.cell);
    for (const Edge& edge : edges.into(id)) {
      const auto from = std::ranges::lower_bound(events, edge.from);
      ensure(from != events.end() && *from == edge.from, "no edge leaves its slice");
      query.graph.predecessors.push_back(static_cast<std::uint32_t>(from - events.begin()));
      if (edge.carries_value) local.operands.push_back(query.graph.predecessors.back());
    }
    query.graph.add_event();
  }
  for (const Demand& demand : demands) query.outputs.push_back(output_for(demand, cell_number));
  query.cells = cell_number.size();
  return query;
}

Lineage::Lineage(const EventGraph& graph) : graph_(graph), stores_(graph.cell_count) {
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    if (graph[event].writes() && graph[event].kind != EventKind::claim)
      stores_[graph[event].cell->index()].push_back(event);
  }
}

std::vector<EventId> Lineage::of(CellId cell) const {
  std::set<EventId> seen;
  for (std::vector<EventId> pending = stores_[cell.index()]; !pending.empty();) {
    tick();
    const EventId event = pending.back();
    pending.pop_back();
    if (!seen.insert(event).second) continue;
    for (const Edge& edge : graph_.edges.into(event)) {
      if (edge.carries_value) pending.push_back(edge.from);
    }
    if (graph_[event].kind != EventKind::load) continue;
    const std::vector<EventId>& stores = stores_[graph_[event].cell->index()];
    pending.insert(pending.end(), stores.begin(), stores.end());
  }
  return {seen.begin(), seen.end()};
}

RunQuery Lineage::query(const Skeleton& skeleton, const std::vector<EventId>& events, const Demand& demand) const {
  Numbering<CellId> cell_number;
  RunQuery query{skeleton.order_along(graph_.edges), std::vector<RunQuery::Event>(skeleton.size())};
  for (const EventId event : events) {
    RunQuery::Event& local = query.events[skeleton.number_of(event)];
    local = {graph_[event].kind == EventKind::load, graph_[event].writes(), cell_number(*graph_[event].cell)};
    for (const Edge& edge : graph_.edges.into(event)) {
      if (edge.carries_value) local.operands.push_back(skeleton.number_of(edge.from));
    }
  }
  query.outputs.push_back(output_for(demand, cell_number));
  query.cells = cell_number.size();
  query.counters = skeleton.counters();
  return query;
}

}  // namespace chunkproof::analysis
