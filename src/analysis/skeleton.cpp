#include "analysis/skeleton.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::analysis {

Skeleton::Skeleton(const EventGraph& graph, const Linearization& run, std::vector<EventId> named,
                   std::optional<std::int32_t> call)
    : graph_(graph), run_(run), events_(std::move(named)) {
  for (const Counter& counter : graph.counters) {
    if (call && counter.kind != CounterKind::queue && graph.call(counter.takes.front().pass) != *call) continue;
    counters_.push_back(&counter);
    for (const Counter::Post& post : counter.posts) events_.push_back(post.event);
    for (const Counter::Take& take : counter.takes) events_.insert(events_.end(), {take.arrive, take.pass});
  }
  make_set(events_);
}

std::uint32_t Skeleton::number_of(EventId event) const {
  const auto found = std::ranges::lower_bound(events_, event);
  ensure(found != events_.end() && *found == event, "a query holds every event that it names");
  return static_cast<std::uint32_t>(found - events_.begin());
}

std::vector<LocalCounter> Skeleton::counters() const {
  std::vector<LocalCounter> counters;
  for (const Counter* counter : counters_) {
    LocalCounter& local = counters.emplace_back(LocalCounter{counter->kind, counter->initial});
    for (const Counter::Post& post : counter->posts) local.posts.push_back(number_of(post.event));
    for (const Counter::Take& take : counter->takes) {
      local.arrivals.push_back(number_of(take.arrive));
      local.passes.push_back(number_of(take.pass));
    }
  }
  return counters;
}

LocalGraph Skeleton::order_along(const Precedence& edges) const {
  // For each event, the nearest kept ones at or before it. Most share their predecessor's set.
  std::vector<std::vector<std::uint32_t>> sets(1);
  std::vector<std::size_t> set_of(edges.event_count());
  std::vector<std::size_t> set_before(events_.size());
  for (const EventId event : run_.order()) {
    std::size_t own = 0;
    for (const Edge& edge : edges.into(event)) {
      tick();
      const std::size_t other = set_of[edge.from.index()];
      if (std::ranges::includes(sets[own], sets[other])) continue;
      if (own != 0) {
        std::vector<std::uint32_t> both;
        std::ranges::set_union(sets[own], sets[other], std::back_inserter(both));
        sets.push_back(std::move(both));
      }
      own = own == 0 ? other : sets.size() - 1;
    }
    if (std::ranges::binary_search(events_, event)) {
      set_before[number_of(event)] = std::exchange(own, sets.size());
      sets.push_back({number_of(event)});
    }
    set_of[event.index()] = own;
  }
  LocalGraph local;
  for (const std::size_t set : set_before) {
    local.predecessors.insert(local.predecessors.end(), sets[set].begin(), sets[set].end());
    local.add_event();
  }
  return local;
}

std::vector<EventId> Skeleton::filled_in(std::span<const std::uint32_t> order) const {
  std::vector<EventId> filled;
  std::vector<bool> is_done(graph_.events.size());
  for (const std::uint32_t number : order) {
    const std::size_t first = filled.size();
    ensure(!is_done[events_[number].index()], "the order that Z3 finds respects every edge");
    is_done[events_[number].index()] = true;
    filled.push_back(events_[number]);
    for (std::size_t next = first; next < filled.size(); ++next) {
      for (const Edge& edge : graph_.edges.into(filled[next])) {
        if (!is_done[edge.from.index()]) filled.push_back(edge.from);
        is_done[edge.from.index()] = true;
      }
    }
    std::ranges::sort(filled.begin() + static_cast<std::ptrdiff_t>(first), filled.end(), {},
                      [&](EventId event) { return run_.position(event); });
  }
  return filled;
}

}  // namespace chunkproof::analysis
