#include "analysis/counters.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "analysis/reachability.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::analysis {
namespace {

/// With its posts and takes in the order of `run`, and those that the run does not reach last.
Counter as_run(Counter counter, const Linearization& run) {
  const auto place = [&](EventId event) { return std::pair(static_cast<std::uint32_t>(run.position(event)), event); };
  if (counter.kind == CounterKind::queue) {
    std::vector<std::size_t> order(counter.posts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t request) { return place(counter.posts[request].event); });
    const std::vector<Counter::Take> takes = counter.takes;
    for (std::size_t index = 0; index < order.size(); ++index) counter.takes[index] = takes[order[index]];
  } else {
    std::ranges::sort(counter.takes, {}, [&](const Counter::Take& take) { return place(take.pass); });
  }
  std::ranges::sort(counter.posts, {}, [&](const Counter::Post& post) { return place(post.event); });
  return counter;
}

/// Edges that hold in every run if each of the conditions does.
struct Guess {
  std::vector<Arc> arcs;
  std::vector<Conflict> conditions;
  /// Unless it holds, this counter is not settled.
  std::optional<std::size_t> settles;
  /// If it holds, this counter is layered.
  std::optional<std::size_t> layers;
  bool holds = true;
};

Guess request_order(const Counter& queue, std::size_t first, std::size_t second) {
  return {{{queue.takes[second].arrive, {queue.takes[first].pass, EdgeKind::flag}}},
          {{queue.posts[first].event, queue.posts[second].event}}};
}

/// Requests are served in the order in which they are made.
Guess queue_matching(const Counter& queue) {
  Guess guess;
  for (std::size_t request = 1; request < queue.posts.size(); ++request) {
    const Guess neighbours = request_order(queue, request - 1, request);
    guess.arcs.push_back(neighbours.arcs.front());
    guess.conditions.push_back(neighbours.conditions.front());
  }
  return guess;
}

Arc arc_between(const Counter::Post& post, const Counter::Take& take, EdgeKind kind) {
  return {take.pass, {post.event, kind, weaker(post.strength, take.strength)}};
}

/// Every poll follows the first packet, if that precedes the others.
Guess flag_matching(const Counter& flag) {
  Guess guess;
  if (flag.posts.empty()) return guess;
  for (std::size_t post = 1; post < flag.posts.size(); ++post)
    guess.conditions.push_back({flag.posts[0].event, flag.posts[post].event});
  for (const Counter::Take& poll : flag.takes)
    guess.arcs.push_back(arc_between(flag.posts[0], poll, EdgeKind::message));
  return guess;
}

Guess takes_in_order(const Counter& counter) {
  Guess guess;
  for (std::size_t take = 1; take < counter.takes.size(); ++take)
    guess.conditions.push_back({counter.takes[take - 1].pass, counter.takes[take].arrive});
  return guess;
}

/// The first takes use up the initial value, and each later one the next post.
Guess count_matching(const Counter& counter) {
  Guess guess = takes_in_order(counter);
  for (std::size_t post = 0; post < counter.posts.size(); ++post) {
    if (post > 0) guess.conditions.push_back({counter.posts[post - 1].event, counter.posts[post].event});
    const std::size_t take = post + static_cast<std::size_t>(counter.initial);
    if (take < counter.takes.size())
      guess.arcs.push_back(arc_between(counter.posts[post], counter.takes[take], EdgeKind::flag));
  }
  return guess;
}

/// Needs a counter as some run orders it. Nothing settles one that stays shut, since no run with it ends.
Guess matching_of(const Counter& counter) {
  if (counter.is_counting()) return count_matching(counter);
  return counter.kind == CounterKind::queue ? queue_matching(counter) : flag_matching(counter);
}

bool are_joint(const EventGraph& graph, const Counter::Post& one, const Counter::Post& other) {
  return graph.step(one.event) == graph.step(other.event) &&
         graph.origin(one.event).round == graph.origin(other.event).round;
}

/// The posts that one operation makes together come in any order, but the take that needs the last of them follows
/// them all. Needs a counter as some run orders it.
Guess layers_of(const EventGraph& graph, const Counter& counter) {
  Guess guess = takes_in_order(counter);
  for (std::size_t before = 0, first = 0, end = 0; end < counter.posts.size(); before = std::exchange(first, end)) {
    while (end < counter.posts.size() && are_joint(graph, counter.posts[end], counter.posts[first])) ++end;
    const std::size_t take = end - 1 + static_cast<std::size_t>(counter.initial);
    for (std::size_t post = first; post < end; ++post) {
      for (std::size_t earlier = before; earlier < first; ++earlier)
        guess.conditions.push_back({counter.posts[earlier].event, counter.posts[post].event});
      if (take < counter.takes.size())
        guess.arcs.push_back(arc_between(counter.posts[post], counter.takes[take], EdgeKind::flag));
    }
  }
  return guess;
}

bool has_joint_posts(const EventGraph& graph, const Counter& counter) {
  const auto go_together = [&](const auto& one, const auto& other) { return are_joint(graph, one, other); };
  return std::ranges::adjacent_find(counter.posts, go_together) != counter.posts.end();
}

/// Where the order of a queue's requests varies, each may still follow those that its own block made just before it:
/// the last ones since the block's latest sync, and the last ones before that.
void add_orders_within_blocks(const EventGraph& graph, const Counter& queue, std::vector<Guess>& guesses) {
  constexpr std::size_t most_in_an_operation = 8;
  struct Latest {
    std::pair<StrandId, std::int32_t> phase;
    std::deque<std::size_t> in_phase;
    std::deque<std::size_t> before;
  };
  std::map<BlockId, Latest> by_block;
  for (std::size_t request = 0; request < queue.posts.size(); ++request) {
    const EventId issue = queue.posts[request].event;
    Latest& latest = by_block[graph.step(issue).block];
    if (const std::pair phase(graph.strand(issue), graph[issue].phase); latest.phase != phase)
      latest = {phase, {}, std::move(latest.in_phase)};
    for (const auto* earlier : {&latest.before, &latest.in_phase}) {
      for (const std::size_t other : *earlier) guesses.push_back(request_order(queue, other, request));
    }
    latest.in_phase.push_back(request);
    if (latest.in_phase.size() <= most_in_an_operation) continue;
    latest.in_phase.pop_front();
    latest.before.clear();
  }
}

/// Whether every guess that is still held meets its conditions in `graph`. Drops those that do not.
bool confirm(const EventGraph& graph, const Linearization& run, std::vector<Guess>& guesses, Chains& chains) {
  chains = {};
  std::vector<std::pair<Conflict, Guess*>> conditions;
  for (Guess& guess : guesses) {
    for (const Conflict& condition : guess.conditions) {
      if (guess.holds) conditions.emplace_back(condition, &guess);
    }
  }
  std::ranges::stable_sort(conditions, {}, [](const auto& entry) { return entry.first.later; });
  if (conditions.empty()) return true;
  PathSearch search(graph, run);
  bool are_all_met = true;
  for (const auto& [condition, guess] : conditions) {
    // Guard: a counter is settled only if its conditions are met.
    if (guess->holds && !search.is_ordered(condition, &chains)) are_all_met = guess->holds = false;
  }
  return are_all_met;
}

}  // namespace

Chains settle_counters(EventGraph& graph, const Linearization& run) {
  if (graph.counters.empty()) return {};
  std::vector<Guess> guesses;
  guesses.reserve(graph.counters.size());
  for (std::size_t index = 0; index < graph.counters.size(); ++index) {
    tick();
    const Counter counter = as_run(graph.counters[index], run);
    guesses.push_back(matching_of(counter));
    guesses.back().settles = index;
    if (counter.kind == CounterKind::queue) add_orders_within_blocks(graph, counter, guesses);
    if (counter.is_counting() && has_joint_posts(graph, counter))
      guesses.emplace_back(layers_of(graph, counter)).layers = index;
  }
  const Precedence given = std::move(graph.edges);
  Chains chains;
  do {
    std::vector<Arc> arcs;
    for (const Guess& guess : guesses) {
      if (guess.holds) arcs.insert(arcs.end(), guess.arcs.begin(), guess.arcs.end());
    }
    graph.edges = with_arcs(given, arcs);
  } while (!confirm(graph, run, guesses, chains));

  for (const Guess& guess : guesses) {
    if (guess.layers) graph.counters[*guess.layers].is_layered = guess.holds;
  }
  std::vector<Counter> unsettled;
  for (const Guess& guess : guesses) {
    if (guess.settles && !guess.holds) unsettled.push_back(std::move(graph.counters[*guess.settles]));
  }
  graph.counters = std::move(unsettled);
  return chains;
}

EventGraph with_matching_of(EventGraph graph, const Linearization& run) {
  std::vector<Arc> arcs;
  for (const Counter& counter : std::exchange(graph.counters, {})) {
    const Guess guess = matching_of(as_run(counter, run));
    arcs.insert(arcs.end(), guess.arcs.begin(), guess.arcs.end());
    if (counter.kind != CounterKind::queue) continue;
    // Requests are served in this order only if they are made in it.
    for (const Conflict& pair : guess.conditions) {
      if (run.reaches(pair.later))
        arcs.push_back({pair.later, {pair.earlier, EdgeKind::flag, Strength::executes_before}});
    }
  }
  graph.edges = with_arcs(graph.edges, arcs);
  return graph;
}

}  // namespace chunkproof::analysis
