#include "encodings/times.hpp"

#include <algorithm>

#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::encodings {
namespace {

void require_queue(Formula& formula, const LocalCounter& queue, const Times& time) {
  formula.comment("A queue serves its requests one by one, in the order in which they are made.");
  const auto goes_first = [&](std::size_t first, std::size_t second) {
    return time[queue.posts[first]] < time[queue.posts[second]] &&
           time[queue.passes[first]] < time[queue.arrivals[second]];
  };
  for (std::size_t one = 0; one < queue.posts.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) formula.require(goes_first(one, other) || goes_first(other, one));
  }
}

/// Entry k: more than k of the facts hold. It has at most `most` entries.
Facts in_unary(const Facts& facts, std::int64_t most) {
  Facts more_than;
  for (const z3::expr& fact : facts) {
    tick(more_than.size());
    Facts next;
    for (std::size_t k = 0; k <= more_than.size() && std::ssize(next) < most; ++k) {
      const z3::expr with_it = k == 0 ? fact : more_than[k - 1] && fact;
      next.push_back(k < more_than.size() ? more_than[k] || with_it : with_it);
    }
    more_than = std::move(next);
  }
  return more_than;
}

}  // namespace

Times times_along(Formula& formula, const LocalGraph& graph) {
  formula.comment("timeK: when event K happens. An event comes after its predecessors.");
  Times time = formula.integers("time", graph.size());
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    for (const std::uint32_t predecessor : graph.before(event)) formula.require(time[predecessor] < time[event]);
  }
  return time;
}

Facts each_before(const std::vector<std::uint32_t>& events, const Times& time, const z3::expr& moment) {
  return transformed(events, [&](std::uint32_t event) { return time[event] < moment; });
}

// Counts in Booleans, which leaves arithmetic nothing but comparisons of two times. Each side is counted by itself, so
// that Z3 sees where two counters have one side in common.
z3::expr covers(Formula& formula, const Facts& supply, std::int64_t bonus, const Facts& demand) {
  const Facts asked = in_unary(demand, std::ssize(demand));
  const Facts given = in_unary(supply, std::ssize(demand) - bonus);
  Facts facts;
  for (std::int64_t count = std::max<std::int64_t>(0, bonus + 1); count <= std::ssize(asked); ++count) {
    const auto needed = static_cast<std::size_t>(count - bonus);
    const z3::expr is_given = needed <= given.size() ? given[needed - 1] : formula.context().bool_val(false);
    facts.push_back(count == 0 ? is_given : !asked[static_cast<std::size_t>(count - 1)] || is_given);
  }
  return formula.all_of(facts);
}

void require_counting(Formula& formula, const LocalCounter& counter, const Times& time,
                      const std::optional<z3::expr>& now) {
  if (counter.kind == CounterKind::queue) return require_queue(formula, counter, time);
  const bool is_flag = counter.kind == CounterKind::flag;
  formula.comment(is_flag ? "A poll follows some packet."
                          : "Up to each take, there are no more takes than earlier posts and the initial value.");
  for (const std::uint32_t pass : counter.passes) {
    Facts rivals;
    for (const std::uint32_t other : counter.passes) {
      if (!is_flag && other != pass) rivals.push_back(time[other] <= time[pass]);
    }
    const z3::expr is_covered =
        covers(formula, each_before(counter.posts, time, time[pass]), std::int64_t{counter.initial} - 1, rivals);
    formula.require(now ? z3::implies(time[pass] < *now, is_covered) : is_covered);
  }
}

std::vector<std::uint32_t> order_of(Formula& formula, const Times& time, const std::optional<z3::expr>& now) {
  const z3::model model = formula.model();
  const auto value_of = [&](const z3::expr& term) { return model.eval(term, true).get_numeral_int64(); };
  std::vector<std::int64_t> times;
  std::vector<std::uint32_t> order;
  for (std::uint32_t event = 0; event < time.size(); ++event) {
    times.push_back(value_of(time[event]));
    if (!now || times.back() < value_of(*now)) order.push_back(event);
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t event) { return times[event]; });
  return order;
}

}  // namespace chunkproof::encodings
