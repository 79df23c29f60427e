#include "obligations/fences.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "analysis/conflicts.hpp"
#include "analysis/race_scan.hpp"
#include "analysis/reachability.hpp"
#include "support/error.hpp"

namespace chunkproof::obligations {

namespace {

bool is_unfenced(const Counter& counter) {
  return std::ranges::count(counter.posts, Strength::executes_before, &Counter::Post::strength) > 0 ||
         std::ranges::count(counter.takes, Strength::executes_before, &Counter::Take::strength) > 0;
}

/// Leaves no weak edge: those up to the end of `call` are dropped, and later ones count as fenced.
Precedence fenced_edges(const EventGraph& graph, std::int32_t call) {
  Precedence fenced;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    for (Edge edge : graph.edges.into(event)) {
      if (graph.call(event) > call) edge.strength = Strength::visible;
      if (edge.strength == Strength::visible) fenced.add_edge(edge);
    }
    fenced.add_event();
  }
  return fenced;
}

analysis::RaceScan scan_fenced_paths(const EventGraph& graph, const Linearization& run,
                                     const std::vector<Conflict>& conflicts) {
  analysis::PathSearch search(graph, run, Strength::visible);
  return scan_conflicts(graph, conflicts, search);
}

}  // namespace

bool has_unfenced_waits(const EventGraph& graph) {
  return graph.edges.has_weak_edges() || std::ranges::any_of(graph.counters, is_unfenced);
}

EventGraph without_unfenced_waits(EventGraph graph) {
  graph.edges = fenced_edges(graph, std::numeric_limits<std::int32_t>::max());
  std::erase_if(graph.counters, is_unfenced);
  return graph;
}

std::vector<Conflict> unpublished_writes(const EventGraph& graph, const Linearization& run) {
  std::vector<Conflict> conflicts = analysis::conflicts_along(graph, run);
  // A packet carries its own data to a poll that waits for it. Once polled it has landed, also for the next write.
  std::vector<bool> is_polled(graph.events.size());
  for (const Conflict& conflict : conflicts) {
    if (graph[conflict.later].is_packet && !graph[conflict.later].writes()) is_polled[conflict.earlier.index()] = true;
  }
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    for (const Edge& edge : graph.edges.into(event)) {
      if (edge.kind == EdgeKind::message && graph[event].is_packet) is_polled[edge.from.index()] = true;
    }
  }
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    const Event& earlier = graph[conflict.earlier];
    return earlier.kind != EventKind::store ||
           (earlier.is_packet && graph[conflict.later].is_packet && is_polled[conflict.earlier.index()]);
  });
  std::vector<Conflict> unpublished;
  std::map<std::int32_t, std::vector<Conflict>> across_calls;
  const analysis::RaceScan scan = scan_fenced_paths(graph, run, conflicts);
  for (const Conflict& conflict : scan.races) {
    const std::int32_t call = graph.call(conflict.earlier);
    std::vector<Conflict>& list = graph.call(conflict.later) == call ? unpublished : across_calls[call];
    list.push_back(conflict);
  }
  // A kernel's end publishes each write that it has seen, to all that runs after it.
  for (const auto& [call, suspects] : across_calls) {
    EventGraph ended = graph;
    ended.edges = fenced_edges(graph, call);
    std::ranges::copy(scan_fenced_paths(ended, run, suspects).races, std::back_inserter(unpublished));
  }
  if (!scan.is_complete && unpublished.empty())
    throw Undecided("the search for unfenced writes was cut short; see --allow weak-ordering");
  return unpublished;
}

}  // namespace chunkproof::obligations
