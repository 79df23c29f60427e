#include <algorithm>

#include "analysis/conflicts.hpp"
#include "analysis/reachability.hpp"

namespace chunkproof::analysis {

std::vector<ExposedPoll> exposed_polls(const EventGraph& graph, const Linearization& run, Chains& chains) {
  if (std::ranges::count(graph.events, EventKind::spoil, &Event::kind) == 0) return {};
  struct Cell {
    Maybe<EventId> spoil;
    Maybe<EventId> stamp;
  };
  std::vector<Cell> cells(graph.cell_count);
  std::vector<ExposedPoll> polls;
  for (const EventId id : run.order()) {
    const Event& event = graph[id];
    if (event.kind == EventKind::spoil) cells[event.cell->index()] = {id};
    if (!event.is_packet) continue;
    Cell& cell = cells[event.cell->index()];
    if (event.writes() && !cell.stamp) cell.stamp = id;
    if (event.writes() || !cell.spoil || !cell.stamp) continue;
    const std::span<const Edge> edges = graph.edges.into(id);
    polls.push_back({id, *cell.stamp, *cell.spoil, std::ranges::find(edges, EdgeKind::program, &Edge::kind)->from});
  }
  std::ranges::stable_sort(polls, {}, &ExposedPoll::before);
  PathSearch search(graph, run);
  std::vector<ExposedPoll> exposed;
  for (const ExposedPoll& poll : polls) {
    const std::size_t chains_before = chains.chains.size();
    // Guard: a poll that can meet plain data is exposed.
    if (poll.stamp != poll.before && !search.is_ordered({poll.stamp, poll.before}, &chains)) exposed.push_back(poll);
    if (chains.chains.size() > chains_before) chains.chains.back().pair.later = poll.poll;
  }
  return exposed;
}

}  // namespace chunkproof::analysis
