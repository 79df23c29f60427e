#include "ir/linearization.hpp"

#include <algorithm>
#include <numeric>

#include "support/time_limit.hpp"

namespace chunkproof::inline ir {
namespace {

std::vector<EventId> run(const EventGraph& graph, const Precedence& edges, std::span<const Arc> extra) {
  const Successors successors(edges, extra);
  std::vector<std::uint32_t> unmet(edges.event_count());
  for (const Arc& arc : extra) ++unmet[arc.to.index()];
  std::vector<EventId> elsewhere;
  for (std::size_t event = 0; event < unmet.size(); ++event) {
    unmet[event] += static_cast<std::uint32_t>(edges.into(EventId(event)).size());
    if (unmet[event] == 0) elsewhere.emplace_back(event);
  }
  // A strand's events have consecutive ids, which spares a look at each event.
  std::vector<EventId> strand_starts;
  for (const Origin& origin : graph.origins) {
    if (origin.strand.index() == strand_starts.size()) strand_starts.push_back(origin.first);
  }
  strand_starts.emplace_back(unmet.size());

  std::vector<EventId> order;
  order.reserve(unmet.size());
  std::vector<EventId> here;
  for (std::size_t next = 0; next < elsewhere.size(); ++next) {
    const auto end = std::ranges::upper_bound(strand_starts, elsewhere[next]);
    for (here.push_back(elsewhere[next]); !here.empty();) {
      tick();
      order.push_back(here.back());
      here.pop_back();
      for (const EventId successor : successors.of(order.back())) {
        if (--unmet[successor.index()] != 0) continue;
        std::vector<EventId>& ready = *(end - 1) <= successor && successor < *end ? here : elsewhere;
        ready.push_back(successor);
      }
    }
  }
  return order;
}

}  // namespace

Successors::Successors(const Precedence& edges, std::span<const Arc> extra)
    : starts_(edges.event_count() + 1), targets_(edges.edge_count() + extra.size()) {
  for (const Arc& arc : extra) ++starts_[arc.edge.from.index()];
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    for (const Edge& edge : edges.into(EventId(event))) ++starts_[edge.from.index()];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t event = 0; event < edges.event_count(); ++event) {
    for (const Edge& edge : edges.into(EventId(event))) targets_[--starts_[edge.from.index()]] = EventId(event);
  }
  for (const Arc& arc : extra) targets_[--starts_[arc.edge.from.index()]] = arc.to;
}

Linearization::Linearization(const EventGraph& graph, const Precedence& edges, std::span<const Arc> extra)
    : Linearization(run(graph, edges, extra), edges.event_count()) {}

Linearization::Linearization(std::vector<EventId> order, std::size_t event_count)
    : order_(std::move(order)), position_(event_count, -1) {
  std::int32_t position = 0;
  for (const EventId event : order_) position_[event.index()] = position++;
}

std::vector<EventId> Linearization::past_of(std::span<const EventId> events, const Precedence& edges) const {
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

std::size_t longest_path(const EventGraph& graph, const Linearization& run) {
  std::vector<std::size_t> steps_until(graph.events.size());
  for (const EventId event : run.order()) {
    const std::size_t own = graph.step(event).block == caller_block ? 0 : 1;
    steps_until[event.index()] = own;
    for (const Edge& edge : graph.edges.into(event)) {
      const std::size_t through =
          steps_until[edge.from.index()] + (graph[edge.from].origin == graph[event].origin ? 0 : own);
      steps_until[event.index()] = std::max(steps_until[event.index()], through);
    }
  }
  return steps_until.empty() ? 0 : std::ranges::max(steps_until);
}

}  // namespace chunkproof::inline ir
