#include "ir/linearization.hpp"

#include <algorithm>
#include <numeric>

namespace chunkproof {
namespace {

std::vector<EventId> run(const EventGraph& graph, const Precedence& edges) {
  const Successors successors(edges);
  std::vector<std::uint32_t> unmet(edges.event_count());
  std::vector<EventId> elsewhere;
  for (std::size_t event = 0; event < unmet.size(); ++event) {
    unmet[event] = static_cast<std::uint32_t>(edges.into(EventId(event)).size());
    if (unmet[event] == 0) elsewhere.emplace_back(event);
  }
  std::vector<EventId> order;
  order.reserve(unmet.size());
  std::vector<EventId> here;
  for (std::size_t next = 0; next < elsewhere.size(); ++next) {
    const StrandId strand = graph.strand(elsewhere[next]);
    for (here.push_back(elsewhere[next]); !here.empty();) {
      order.push_back(here.back());
      here.pop_back();
      for (const EventId successor : successors.of(order.back())) {
        if (--unmet[successor.index()] == 0)
          (graph.strand(successor) == strand ? here : elsewhere).push_back(successor);
      }
    }
  }
  return order;
}

}  // namespace

Successors::Successors(const Precedence& edges) : starts_(edges.event_count() + 1), targets_(edges.edge_count()) {
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    for (const Edge& edge : edges.into(EventId(event))) ++starts_[edge.from.index()];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    for (const Edge& edge : edges.into(EventId(event))) targets_[--starts_[edge.from.index()]] = EventId(event);
  }
}

Witness::Witness(const EventGraph& graph, const Precedence& edges) : Witness(run(graph, edges), edges.event_count()) {}

Witness::Witness(std::vector<EventId> order, std::size_t event_count)
    : order_(std::move(order)), position_(event_count, -1) {
  std::int32_t position = 0;
  for (const EventId event : order_) position_[event.index()] = position++;
}

std::vector<EventId> Witness::past_of(std::span<const EventId> events, const Precedence& edges) const {
  std::vector<bool> needed(position_.size());
  const auto need_predecessors = [&](EventId event) {
    for (const Edge& edge : edges.into(event)) needed[edge.from.index()] = true;
  };
  for (const EventId event : events) need_predecessors(event);
  std::vector<EventId> past;
  for (auto event = order_.rbegin(); event != order_.rend(); ++event) {
    if (!needed[event->index()]) continue;
    past.push_back(*event);
    need_predecessors(*event);
  }
  std::ranges::reverse(past);
  return past;
}

}  // namespace chunkproof
