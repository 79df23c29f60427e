#include "analysis/credits.hpp"

namespace chunkproof::analysis {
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
    // Guard: a full FIFO holds the sender.
    if (std::ssize(slot_freed_by) >= *fifos.slots) {
      add(*(slot_freed_by.end() - *fifos.slots), fifo.chunks[first].send, EdgeKind::credit);
    }
    slot_freed_by.push_back(fifo.chunks[last].receive);
  }
}

}  // namespace

std::vector<Arc> credit_arcs(const EventGraph& graph, const Fifos& fifos) {
  std::vector<Arc> arcs;
  if (!fifos.slots) return arcs;
  std::size_t chunks = 0;
  for (const Fifo& fifo : graph.fifos) chunks += fifo.chunks.size();
  // No chunk has more, and what stays unused is never touched.
  arcs.reserve(3 * chunks);
  for (const Fifo& fifo : graph.fifos) add_fifo_arcs(graph, fifo, fifos, arcs);
  return arcs;
}

}  // namespace chunkproof::analysis
