#include <deque>
#include <utility>

#include "analysis/counters.hpp"
#include "support/time_limit.hpp"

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
    order_.reserve(unmet_.size());
    for (const EventId event : prefix) perform(event);
    while (first_call_ < ready_.size()) {
      std::deque<EventId>& events = ready_[first_call_];
      if (events.empty()) {
        ++first_call_;
        continue;
      }
      const EventId event = events.front();
      events.pop_front();
      if (is_done_[event.index()]) continue;
      if (is_let_through(event)) {
        perform(event);
      } else {
        states_[roles_[event.index()].gated_by->index()].waiting.push_back(event);
      }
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
    std::vector<EventId> requests;
    std::size_t served = 0;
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
    const auto call = static_cast<std::size_t>(graph_.call(event));
    if (call >= ready_.size()) ready_.resize(call + 1);
    first_call_ = std::min(first_call_, call);
    std::deque<EventId>& events = ready_[call];
    if (is_next) {
      events.push_front(event);
    } else {
      events.push_back(event);
    }
  }

  bool is_let_through(EventId event) const {
    const Maybe<CounterIndex> gate = roles_[event.index()].gated_by;
    if (!gate) return true;
    const State& state = states_[gate->index()];
    return graph_.counters[gate->index()].kind == CounterKind::queue ? state.requests[state.served] == event
                                                                     : state.available > 0;
  }

  void wake(State& state) {
    for (const EventId event : std::exchange(state.waiting, {})) make_ready(event, false);
  }

  void perform(EventId event) {
    tick();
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
      ++states_[role.frees->index()].served;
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
    order.reserve(order_.size());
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
  /// By call. Those before `first_call_` are empty.
  std::vector<std::deque<EventId>> ready_;
  std::size_t first_call_ = 0;
  std::vector<EventId> order_;
};

}  // namespace

Linearization run_with_counters(const EventGraph& graph, const Precedence& edges, std::span<const EventId> prefix) {
  return {Runner(graph, edges).run(prefix), edges.event_count()};
}

}  // namespace chunkproof::analysis
