#include "events/conflicts.hpp"

namespace chunkproof {

std::vector<Conflict> conflicts_along(const EventGraph& graph, const Witness& witness) {
  std::vector<Maybe<EventId>> last_access(graph.cell_count);
  std::vector<Maybe<EventId>> last_write(graph.cell_count);
  std::vector<Maybe<EventId>> access_before(graph.events.size());
  std::vector<Maybe<EventId>> write_before(graph.events.size());
  for (const EventId id : witness.order()) {
    const Event& event = graph[id];
    if (!event.cell) continue;
    access_before[id.index()] = last_access[event.cell->index()];
    write_before[id.index()] = last_write[event.cell->index()];
    last_access[event.cell->index()] = id;
    if (event.kind == EventKind::store) last_write[event.cell->index()] = id;
  }

  std::vector<Conflict> conflicts;
  for (EventId later(0); later.index() < graph.events.size(); ++later.value) {
    const Maybe<EventId> write = write_before[later.index()];
    if (write) conflicts.push_back({*write, later});
    if (graph[later].kind != EventKind::store) continue;
    for (Maybe<EventId> read = access_before[later.index()]; read != write; read = access_before[read->index()]) {
      conflicts.push_back({*read, later});
    }
  }
  return conflicts;
}

}  // namespace chunkproof
