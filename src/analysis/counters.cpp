#include "analysis/counters.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "analysis/credits.hpp"
#include "analysis/reachability.hpp"

namespace chunkproof::analysis {
namespace {

class Runner {
 public:
  Runner(const EventGraph& graph, const Precedence& edges)
      : graph_(graph),
        successors_(edges),
        unmet_(edges.event_count()),
        roles_(edges.event_count()),
        is_done_(edges.event_count()),
        states_(graph.counters.size()) {
    for (std::size_t index = 0; index < graph.counters.size(); ++index) add_roles(index);
    for (std::size_t event = unmet_.size(); event-- > 0;) {
      unmet_[event] = static_cast<std::uint32_t>(edges.into(EventId(event)).size());
      if (unmet_[event] == 0) make_ready(EventId(event), false);
    }
  }

  std::vector<EventId> run(std::span<const EventId> prefix) && {
    for (const EventId event : prefix) perform(event);
    while (!ready_.empty()) {
      std::deque<EventId>& events = ready_.begin()->second;
      const EventId event = events.front();
      events.pop_front();
      if (events.empty()) ready_.erase(ready_.begin());
      if (is_done_[event.index()]) continue;
      is_let_through(event) ? perform(event)
                            : states_[roles_[event.index()].gated_by->index()].waiting.push_back(event);
    }
    return with_late_arrivals();
  }

 private:
  using CounterIndex = Id<struct CounterIndexTag>;
  struct Role {
    Maybe<CounterIndex> posts_to;
    Maybe<CounterIndex> gated_by;
    /// For the last event of a request, its queue.
    Maybe<CounterIndex> frees;
    /// For a queue's post, the first event of its request.
    EventId request;
  };
  struct State {
    std::int64_t available = 0;
    std::deque<EventId> requests;
    std::vector<EventId> waiting;
  };

  void add_roles(std::size_t index) {
    const Counter& counter = graph_.counters[index];
    const bool is_queue = counter.kind == CounterKind::queue;
    states_[index].available = counter.initial;
    for (std::size_t post = 0; post < counter.posts.size(); ++post) {
      Role& role = roles_[counter.posts[post].event.index()];
      role.posts_to = CounterIndex(index);
      if (is_queue) role.request = counter.takes[post].arrive;
    }
    for (const Counter::Take& take : counter.takes) {
      roles_[(is_queue ? take.arrive : take.pass).index()].gated_by = CounterIndex(index);
      if (is_queue) roles_[take.pass.index()].frees = CounterIndex(index);
    }
  }

  /// A strand goes on for as long as it can, which keeps an operation's events together.
  void make_ready(EventId event, bool is_next) {
    std::deque<EventId>& events = ready_[graph_.call(event)];
    is_next ? events.push_front(event) : events.push_back(event);
  }

  bool is_let_through(EventId event) const {
    const Maybe<CounterIndex> gate = roles_[event.index()].gated_by;
    if (!gate) return true;
    const State& state = states_[gate->index()];
    return graph_.counters[gate->index()].kind == CounterKind::queue ? state.requests.front() == event
                                                                     : state.available > 0;
  }

  void wake(State& state) {
    for (const EventId event : std::exchange(state.waiting, {})) make_ready(event, false);
  }

  void perform(EventId event) {
    is_done_[event.index()] = true;
    order_.push_back(event);
    const Role& role = roles_[event.index()];
    if (role.gated_by && graph_.counters[role.gated_by->index()].is_counting())
      --states_[role.gated_by->index()].available;
    if (role.posts_to) {
      State& state = states_[role.posts_to->index()];
      ++state.available;
      if (graph_.counters[role.posts_to->index()].kind == CounterKind::queue) state.requests.push_back(role.request);
      wake(state);
    }
    if (role.frees) {
      states_[role.frees->index()].requests.pop_front();
      wake(states_[role.frees->index()]);
    }
    for (const EventId successor : successors_.of(event)) {
      if (--unmet_[successor.index()] == 0) make_ready(successor, graph_.strand(successor) == graph_.strand(event));
    }
  }

  /// Tickets and wake-ups go by the order of arrival, so each take arrives only as it passes, or else at the end.
  std::vector<EventId> with_late_arrivals() const {
    std::vector<bool> is_put_off(is_done_.size());
    for (const Counter& counter : graph_.counters) {
      for (const Counter::Take& take : counter.takes) {
        if (counter.is_counting()) is_put_off[take.arrive.index()] = true;
      }
    }
    std::vector<EventId> order;
    std::vector<EventId> blocked;
    for (const EventId event : order_) {
      if (is_put_off[event.index()]) {
        if (!is_done_[event.index() + 1]) blocked.push_back(event);
        continue;
      }
      if (event.value > 0 && is_put_off[event.index() - 1]) order.emplace_back(event.value - 1);
      order.push_back(event);
    }
    order.insert(order.end(), blocked.begin(), blocked.end());
    return order;
  }

  const EventGraph& graph_;
  Successors successors_;
  std::vector<std::uint32_t> unmet_;
  std::vector<Role> roles_;
  std::vector<bool> is_done_;
  std::vector<State> states_;
  /// By call.
  std::map<std::int32_t, std::deque<EventId>> ready_;
  std::vector<EventId> order_;
};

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

/// Needs a counter as some run orders it.
Guess matching_of(const Counter& counter) {
  Guess guess;
  const std::vector<Counter::Post>& posts = counter.posts;
  const std::vector<Counter::Take>& takes = counter.takes;
  for (std::size_t post = 1; post < posts.size(); ++post) {
    guess.conditions.push_back({posts[counter.kind == CounterKind::flag ? 0 : post - 1].event, posts[post].event});
    if (counter.kind == CounterKind::queue) guess.arcs.push_back(request_order(counter, post - 1, post).arcs.front());
  }
  for (std::size_t take = 0; take < takes.size() && counter.kind != CounterKind::queue; ++take) {
    const std::int64_t post = counter.is_counting() ? static_cast<std::int64_t>(take) - counter.initial : 0;
    if (take > 0 && counter.is_counting()) guess.conditions.push_back({takes[take - 1].pass, takes[take].arrive});
    if (post < 0 || post >= std::ssize(posts)) continue;
    const Counter::Post& partner = posts[static_cast<std::size_t>(post)];
    const EdgeKind kind = counter.is_counting() ? EdgeKind::flag : EdgeKind::message;
    guess.arcs.push_back({takes[take].pass, {partner.event, kind, std::min(partner.strength, takes[take].strength)}});
  }
  return guess;
}

/// The posts that one operation makes together come in any order, but the take that needs the last of them follows
/// them all. Needs a counter as some run orders it.
Guess layers_of(const EventGraph& graph, const Counter& counter) {
  Guess guess;
  for (std::size_t take = 1; take < counter.takes.size(); ++take)
    guess.conditions.push_back({counter.takes[take - 1].pass, counter.takes[take].arrive});
  const auto turn_of = [&](std::size_t post) {
    const Origin& origin = graph.origin(counter.posts[post].event);
    return std::pair(origin.step, origin.round);
  };
  for (std::size_t before = 0, first = 0, end = 0; end < counter.posts.size(); before = std::exchange(first, end)) {
    while (end < counter.posts.size() && turn_of(end) == turn_of(first)) ++end;
    const std::size_t take = end - 1 + static_cast<std::size_t>(counter.initial);
    for (std::size_t post = first; post < end; ++post) {
      const auto [event, strength] = counter.posts[post];
      for (std::size_t earlier = before; earlier < first; ++earlier)
        guess.conditions.push_back({counter.posts[earlier].event, event});
      if (take >= counter.takes.size()) continue;
      guess.arcs.push_back(
          {counter.takes[take].pass, {event, EdgeKind::flag, std::min(strength, counter.takes[take].strength)}});
    }
  }
  return guess;
}

bool has_joint_posts(const EventGraph& graph, const Counter& counter) {
  return std::ranges::adjacent_find(counter.posts, [&](const Counter::Post& one, const Counter::Post& other) {
           return graph.step(one.event) == graph.step(other.event) &&
                  graph.origin(one.event).round == graph.origin(other.event).round;
         }) != counter.posts.end();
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
bool confirm(const EventGraph& graph, const Linearization& run, std::vector<Guess>& guesses) {
  std::vector<std::pair<Conflict, Guess*>> conditions;
  for (Guess& guess : guesses) {
    for (const Conflict& condition : guess.conditions) {
      if (guess.holds) conditions.emplace_back(condition, &guess);
    }
  }
  std::ranges::stable_sort(conditions, {}, [](const auto& entry) { return entry.first.later; });
  PathSearch search(graph, run);
  bool are_all_met = true;
  for (const auto& [condition, guess] : conditions) {
    if (guess->holds && !search.is_ordered(condition, nullptr)) are_all_met = guess->holds = false;
  }
  return are_all_met;
}

}  // namespace

Linearization run_with_counters(const EventGraph& graph, const Precedence& edges, std::span<const EventId> prefix) {
  return {Runner(graph, edges).run(prefix), edges.event_count()};
}

void settle_counters(EventGraph& graph, const Linearization& run) {
  std::vector<Guess> guesses;
  for (std::size_t index = 0; index < graph.counters.size(); ++index) {
    const Counter counter = as_run(graph.counters[index], run);
    guesses.push_back(matching_of(counter));
    guesses.back().settles = index;
    if (counter.kind == CounterKind::queue) add_orders_within_blocks(graph, counter, guesses);
    if (counter.is_counting() && has_joint_posts(graph, counter))
      guesses.emplace_back(layers_of(graph, counter)).layers = index;
  }
  const Precedence given = graph.edges;
  do {
    std::vector<Arc> arcs;
    for (const Guess& guess : guesses) {
      if (guess.holds) arcs.insert(arcs.end(), guess.arcs.begin(), guess.arcs.end());
    }
    graph.edges = with_arcs(given, arcs);
  } while (!confirm(graph, run, guesses));

  for (const Guess& guess : guesses) {
    if (guess.layers) graph.counters[*guess.layers].is_layered = guess.holds;
  }
  std::vector<Counter> unsettled;
  for (const Guess& guess : guesses) {
    if (guess.settles && !guess.holds) unsettled.push_back(std::move(graph.counters[*guess.settles]));
  }
  graph.counters = std::move(unsettled);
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
