// Questions on all matchings, asked of one moment of a run and not of the run that leads there.
//
// At every moment, the events that have happened include their predecessors, and no counter has let more takes pass
// than it has had posts. This is the state equation of a Petri net. Some sets that meet it are moments of no run, so
// sat says nothing; but unsat is a proof, and it needs no order among a counter's takes, which is what makes the exact
// question hard.
#include <algorithm>
#include <set>

#include "encodings/solver.hpp"
#include "encodings/times.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::encodings {
namespace {

Facts those_of(std::span<const std::uint32_t> events, const Facts& facts) {
  return transformed(events, [&](std::uint32_t event) { return facts[event]; });
}

/// That the counter has `spare` posts more than those of its takes that `taken` picks.
z3::expr has_spare(Formula& formula, const LocalCounter& counter, const Facts& done, const Facts& taken, int spare) {
  return covers(formula, those_of(counter.posts, done), std::int64_t{counter.initial} - spare,
                counter.kind == CounterKind::flag ? Facts() : those_of(counter.passes, taken));
}

void require_counts(Formula& formula, const std::vector<LocalCounter>& counters, const Facts& done) {
  formula.comment("A poll follows some packet, and no more takes are done than posts and the initial value.");
  for (const LocalCounter& counter : counters) {
    if (counter.kind == CounterKind::flag) {
      formula.require(!formula.any_of(those_of(counter.passes, done)) || has_spare(formula, counter, done, done, 1));
    } else if (counter.kind != CounterKind::queue) {
      formula.require(has_spare(formula, counter, done, done, 0));
    }
  }
}

/// A moment at which nothing more can happen. An event that waits for no counter is then done exactly if its
/// predecessors are, and needs no Boolean. So the signals that a block sends to several peers are one term, and so
/// are their counts.
struct Standstill {
  Facts done;
  /// For each event, that all its predecessors are done.
  Facts is_ready;

  Standstill(Formula& formula, const HangQuery& query) {
    std::vector<bool> is_take(query.graph.size());
    for (const LocalCounter& counter : query.counters) {
      for (const std::uint32_t pass : counter.passes) is_take[pass] = counter.kind != CounterKind::queue;
    }
    const Facts booleans = formula.booleans("done", query.graph.size());
    // For each event, the Booleans that together say that it is done.
    std::vector<Events> terms(query.graph.size());
    for (std::uint32_t event = 0; event < query.graph.size(); ++event) {
      const std::span<const std::uint32_t> before = query.graph.before(event);
      const bool only_follows = !is_take[event] && std::ranges::equal(before, query.holds.before(event)) &&
                                std::ranges::all_of(before, [&](std::uint32_t other) { return other < event; });
      terms[event] = only_follows ? terms_of(before, terms) : Events{event};
      done.push_back(formula.all_of(those_of(terms[event], booleans)));
    }
    for (std::uint32_t event = 0; event < query.graph.size(); ++event)
      is_ready.push_back(formula.all_of(those_of(terms_of(query.graph.before(event), terms), booleans)));
  }

  static Events terms_of(std::span<const std::uint32_t> events, const std::vector<Events>& terms) {
    std::set<std::uint32_t> all;
    for (const std::uint32_t event : events) {
      tick(terms[event].size());
      all.insert(terms[event].begin(), terms[event].end());
    }
    return {all.begin(), all.end()};
  }
};

}  // namespace

// A take that waits finds its counter empty, and so there are fewer posts than takes that are ready. Only this is asked
// for. It compares how far two ranks have come and not which takes have won, which spares Z3 a pigeonhole argument.
bool counts_rule_out(const HangQuery& query, unsigned effort, const SolverCall& call) {
  // An acquire can wait at a semaphore that is not empty.
  if (std::ranges::count(query.counters, CounterKind::semaphore, &LocalCounter::kind) > 0) return false;
  Formula formula(Formula::Logic::booleans, call, effort);
  formula.comment("No hang: unsat means that the counts allow no moment at which all that is left waits.");
  formula.comment("doneK: event K has happened by then.");
  const auto [done, is_ready] = Standstill(formula, query);
  std::vector<Facts> excuses(query.graph.size());
  for (const LocalCounter& counter : query.counters) {
    if (counter.kind == CounterKind::queue) continue;
    const z3::expr blocks = !has_spare(formula, counter, done, is_ready, counter.kind == CounterKind::flag ? 1 : 0);
    for (const std::uint32_t pass : counter.passes) excuses[pass].push_back(blocks);
  }
  formula.comment("Each event has happened after its predecessors or cannot, and some event has not.");
  for (std::uint32_t event = 0; event < query.graph.size(); ++event) {
    formula.require(!done[event] || is_ready[event]);
    excuses[event].push_back(done[event]);
    for (const std::uint32_t holder : query.holds.before(event)) excuses[event].push_back(!done[holder]);
    formula.require(formula.any_of(excuses[event]));
  }
  formula.require(!formula.all_of(done));
  return formula.check() == Status::unsat;
}

bool counts_rule_out(const OrderQuery& query, unsigned effort, const SolverCall& call) {
  Formula formula(Formula::Logic::booleans, call, effort);
  formula.comment("An order of accesses: unsat means that the counts allow no moment that shows it.");
  formula.comment("doneK: event K has happened at some moment. An event is done only if its predecessors are.");
  const Facts done = formula.booleans("done", query.graph.size());
  const auto is_ready = [&](std::uint32_t event) { return formula.all_of(those_of(query.graph.before(event), done)); };
  for (std::uint32_t event = 0; event < query.graph.size(); ++event) formula.require(!done[event] || is_ready(event));
  require_counts(formula, query.counters, done);
  formula.comment("Some event is done and none of its others; or it and its other are both next.");
  const auto is_next = [&](std::uint32_t event) { return !done[event] && is_ready(event); };
  Facts choices;
  for (const OrderQuery::Order& order : query.orders) {
    choices.push_back(order.is_together ? is_next(order.event) && is_next(order.others.front())
                                        : done[order.event] && !formula.any_of(those_of(order.others, done)));
  }
  formula.require(formula.any_of(choices));
  return formula.check() == Status::unsat;
}

}  // namespace chunkproof::encodings
