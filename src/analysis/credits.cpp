#include "analysis/credits.hpp"

#include <numeric>

namespace chunkproof {
namespace {

void add_fifo_arcs(const EventGraph& graph, const Fifo& fifo, const Fifos& fifos, std::vector<Arc>& arcs) {
  const auto add = [&](EventId from, EventId to, EdgeKind kind) {
    arcs.push_back({to, {from, kind, Strength::executes_before}});
  };
  std::vector<EventId> slot_freed_by;
  for (std::size_t first = 0, last = 0; first < fifo.chunks.size(); first = ++last) {
    while (last + 1 < fifo.chunks.size() && graph[fifo.chunks[last + 1].send].lane % fifos.split != 0) ++last;
    for (std::size_t chunk = first; chunk <= last; ++chunk) {
      if (graph[fifo.chunks[chunk].send].lane == 0) continue;
      add(fifo.chunks[chunk - 1].send, fifo.chunks[chunk].send, EdgeKind::program);
      add(fifo.chunks[chunk - 1].receive, fifo.chunks[chunk].receive, EdgeKind::program);
    }
    if (last != first) add(fifo.chunks[last].send, fifo.chunks[first].receive, EdgeKind::message);
    if (std::ssize(slot_freed_by) >= *fifos.slots) {
      add(*(slot_freed_by.end() - *fifos.slots), fifo.chunks[first].send, EdgeKind::credit);
    }
    slot_freed_by.push_back(fifo.chunks[last].receive);
  }
}

}  // namespace

Precedence with_credits(const EventGraph& graph, const Fifos& fifos) {
  if (!fifos.slots) return graph.edges;
  std::vector<Arc> arcs;
  for (const Fifo& fifo : graph.fifos) add_fifo_arcs(graph, fifo, fifos, arcs);
  return with_arcs(graph.edges, arcs);
}

Precedence with_arcs(const Precedence& edges, const std::vector<Arc>& extra) {
  std::vector<std::uint32_t> starts(edges.event_count() + 1);
  for (const Arc& arc : extra) ++starts[arc.to.index()];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Edge> by_target(extra.size());
  for (auto arc = extra.rbegin(); arc != extra.rend(); ++arc) by_target[--starts[arc->to.index()]] = arc->edge;

  Precedence merged;
  merged.reserve(edges.event_count(), edges.edge_count() + extra.size());
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    for (const Edge& edge : edges.into(EventId(event))) merged.add_edge(edge);
    for (std::uint32_t added = starts[event]; added < starts[event + 1]; ++added) merged.add_edge(by_target[added]);
    merged.add_event();
  }
  return merged;
}

}  // namespace chunkproof
