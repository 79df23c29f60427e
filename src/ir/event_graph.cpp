#include "ir/event_graph.hpp"

#include <numeric>

#include "support/time_limit.hpp"

namespace chunkproof::inline ir {

Precedence with_arcs(const Precedence& edges, const std::vector<Arc>& extra) {
  std::vector<std::uint32_t> starts(edges.event_count() + 1);
  for (const Arc& arc : extra) ++starts[arc.to.index()];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Edge> by_target(extra.size());
  for (auto arc = extra.rbegin(); arc != extra.rend(); ++arc) by_target[--starts[arc->to.index()]] = arc->edge;

  Precedence merged;
  merged.reserve(edges.event_count(), edges.edge_count() + extra.size());
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    tick();
    for (const Edge& edge : edges.into(EventId(event))) merged.add_edge(edge);
    for (std::uint32_t added = starts[event]; added < starts[event + 1]; ++added) merged.add_edge(by_target[added]);
    merged.add_event();
  }
  return merged;
}

}  // namespace chunkproof::inline ir
