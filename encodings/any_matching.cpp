// Hangs and orders over all matchings. The events before `now` are a run's beginning: each follows its predecessors,
// and each take has enough posts before it.
#include "encodings/solver.hpp"
#include "encodings/times.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings {
namespace {

class Beginning {
 public:
  Beginning(const char* question, const LocalGraph& graph, unsigned effort, const SolverCall& call)
      : formula_(Formula::Logic::differences, call, effort), now_(formula_.integer("now")) {
    formula_.comment(question);
    time_ = times_along(formula_, graph);
  }

  void count(const LocalCounter& counter) { require_counting(formula_, counter, time_, now_); }

  void require_some(const std::vector<OrderQuery::Order>& orders) {
    formula_.comment("Some event has happened before all of its others, or at one time with its other.");
    std::vector<z3::expr> choices;
    for (const OrderQuery::Order& order : orders) {
      std::vector<z3::expr> facts{is_done(order.event)};
      for (const std::uint32_t other : order.others) {
        facts.push_back(order.is_together ? time_[order.event] == time_[other] : time_[order.event] < time_[other]);
      }
      choices.push_back(formula_.all_of(facts));
    }
    formula_.require(formula_.any_of(choices));
  }

  void require_hang(const HangQuery& query) {
    excuses_.resize(time_.size());
    for (const LocalCounter& counter : query.counters) {
      if (counter.kind == CounterKind::semaphore) {
        add_semaphore(counter);
      } else {
        add_counter(counter);
      }
    }
    formula_.comment("Each event has happened or cannot, and some event has not.");
    std::vector<z3::expr> undone;
    for (std::uint32_t event = 0; event < time_.size(); ++event) {
      std::vector<z3::expr>& excuses = excuses_[event];
      excuses.push_back(is_done(event));
      for (const std::uint32_t holder : query.holds.before(event)) excuses.push_back(!is_done(holder));
      formula_.require(formula_.any_of(excuses));
      undone.push_back(!is_done(event));
    }
    formula_.require(formula_.any_of(undone));
  }

  Answer<Events> find() {
    return formula_.solve([&] { return order_of(formula_, time_, now_); });
  }

 private:
  z3::expr is_done(std::uint32_t event) const { return time_[event] < now_; }
  Facts before(const std::vector<std::uint32_t>& events, const z3::expr& moment) const {
    return each_before(events, time_, moment);
  }
  Facts between(const std::vector<std::uint32_t>& events, std::uint32_t first, const z3::expr& moment) const {
    return transformed(events, [&](std::uint32_t at) { return time_[at] < moment && time_[first] <= time_[at]; });
  }

  /// A queue needs no excuse: its requests never block, so it is empty in the end.
  void add_counter(const LocalCounter& counter) {
    count(counter);
    if (counter.kind == CounterKind::queue) return;
    const Facts taken = counter.kind == CounterKind::flag ? Facts() : before(counter.passes, now_);
    const z3::expr is_empty = !covers(formula_, before(counter.posts, now_), counter.initial - 1, taken);
    for (const std::uint32_t pass : counter.passes) excuses_[pass].push_back(is_empty);
  }

  void add_semaphore(const LocalCounter& semaphore) {
    formula_.comment("An acquire subtracts 1. Unless the value was positive, it waits to see that value again.");
    const Events changes = concatenated(semaphore.posts, semaphore.arrivals);
    for (std::size_t take = 0; take < semaphore.passes.size(); ++take) {
      const std::uint32_t arrival = semaphore.arrivals[take];
      const std::uint32_t pass = semaphore.passes[take];
      for (const std::uint32_t change : changes) {
        if (change != arrival) formula_.require(!(time_[change] == time_[arrival]) && !(time_[change] == time_[pass]));
      }
      const z3::expr was_positive = covers(formula_, before(semaphore.posts, time_[arrival]), semaphore.initial - 1,
                                           before(semaphore.arrivals, time_[arrival]));
      const auto is_open_at = [&](const z3::expr& moment) {
        return was_positive || covers(formula_, between(semaphore.posts, arrival, moment), 0,
                                      between(semaphore.arrivals, arrival, moment));
      };
      formula_.require(z3::implies(is_done(pass), is_open_at(time_[pass])));
      excuses_[pass].push_back(!is_open_at(now_));
    }
  }

  Formula formula_;
  z3::expr now_;
  Times time_;
  /// For each event, the reasons for which it may be at rest.
  std::vector<std::vector<z3::expr>> excuses_;
};

}  // namespace

Answer<Events> find_hang(const HangQuery& query, unsigned effort, const SolverCall& call) {
  if (counts_rule_out(query, effort, call)) return {Status::unsat};
  Beginning run("No hang: unsat means that every run ends, whichever post lets which take pass.", query.graph, effort,
                call);
  run.require_hang(query);
  return run.find();
}

Answer<Events> find_order(const OrderQuery& query, unsigned effort, const SolverCall& call) {
  if (counts_rule_out(query, effort, call)) return {Status::unsat};
  Beginning run("An order of accesses: unsat means that no matching allows it.", query.graph, effort, call);
  for (const LocalCounter& counter : query.counters) run.count(counter);
  run.require_some(query.orders);
  return run.find();
}

}  // namespace chunkproof::encodings
