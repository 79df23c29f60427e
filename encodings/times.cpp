#include "encodings/times.hpp"

#include <algorithm>

namespace chunkproof {
namespace {

void require_queue(Formula& formula, const LocalCounter& queue, const Times& time) {
  formula.comment("A queue serves its requests one by one, in the order in which they are made.");
  const auto goes_first = [&](std::size_t one, std::size_t other) {
    return time[queue.posts[one]] < time[queue.posts[other]] && time[queue.passes[one]] < time[queue.arrivals[other]];
  };
  for (std::size_t one = 0; one < queue.posts.size(); ++one) {
    for (std::size_t other = 0; other < one; ++other) formula.require(goes_first(one, other) || goes_first(other, one));
  }
}

}  // namespace

Times times_along(Formula& formula, const LocalGraph& graph) {
  formula.comment("timeK: when event K happens. An event comes after its predecessors.");
  Times time = formula.integers("time", graph.size());
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    for (std::uint32_t edge = graph.ends[event]; edge < graph.ends[event + 1]; ++edge) {
      formula.require(time[graph.predecessors[edge]] < time[event]);
    }
  }
  return time;
}

z3::expr count_before(Formula& formula, const std::vector<std::uint32_t>& events, const Times& time,
                      const z3::expr& moment) {
  z3::context& context = formula.context();
  z3::expr_vector terms(context);
  for (const std::uint32_t event : events)
    terms.push_back(z3::ite(time[event] < moment, context.int_val(1), context.int_val(0)));
  if (terms.size() > 1) return z3::sum(terms);
  return terms.empty() ? context.int_val(0) : terms[0];
}

void require_counting(Formula& formula, const LocalCounter& counter, const Times& time,
                      const std::optional<z3::expr>& now) {
  if (counter.kind == CounterKind::queue) return require_queue(formula, counter, time);
  const bool is_flag = counter.kind == CounterKind::flag;
  formula.comment(is_flag ? "A poll follows some packet."
                          : "Up to each take, there are no more takes than earlier posts and the initial value.");
  for (const std::uint32_t pass : counter.passes) {
    const z3::expr needed =
        is_flag ? formula.context().int_val(1) : count_before(formula, counter.passes, time, time[pass] + 1);
    const z3::expr is_covered = count_before(formula, counter.posts, time, time[pass]) + counter.initial >= needed;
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

}  // namespace chunkproof
