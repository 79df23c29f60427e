#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "family/lifting/entries.hpp"
#include "family/lifting/expressions.hpp"
#include "family/syntax/syntax.hpp"
#include "support/lists.hpp"

namespace chunkproof::family::lifting {
namespace {

/// Bounds are fitted to few points, which some odd remainder would always match.
bool is_plain(const Expression& bound) {
  return std::ranges::all_of(nonlinear_parts({bound}), [](const Expression& part) {
    return part.is_of_bits() || (part.op() == Expression::Op::quotient && part.number() == 2);
  });
}

std::optional<Guard> guard_within(const Expression& from, const Expression& to, const std::vector<LoopRun>& runs,
                                  const Scope& scope, const std::vector<Expression>& hints) {
  // Each skipped turn is kept in memory as a point for the guard.
  constexpr std::int64_t most_skipped_turns = 1 << 20;
  std::int64_t skipped = 0;
  for (const LoopRun& run : runs)
    skipped +=
        std::max<std::int64_t>(0, to.evaluate(run.outer) - from.evaluate(run.outer) + 1) - std::ssize(run.values);
  if (skipped == 0) return Guard();
  if (skipped > most_skipped_turns) return std::nullopt;
  Sides sides;
  for (const LoopRun& run : runs) {
    for (std::int64_t value = from.evaluate(run.outer), last = to.evaluate(run.outer); value <= last; ++value)
      sides.add(extended(run.outer, value), std::ranges::binary_search(run.values, value));
  }
  return fit_guard(sides, scope, hints);
}

}  // namespace

Values extended(Values outer, std::int64_t value) {
  outer.push_back(value);
  return outer;
}

std::vector<Expression> likely_bounds(const std::vector<LoopRun>& runs, Bound side, const Scope& scope) {
  const bool is_upper = side == Bound::upper;
  const auto is_beyond = [&](std::int64_t one, std::int64_t other) { return is_upper ? one > other : one < other; };
  std::vector<Observation> ends;
  std::map<Values, std::int64_t> farthest;
  for (const LoopRun& run : runs) {
    if (run.values.empty()) continue;
    const std::int64_t end = is_upper ? run.values.back() : run.values.front();
    ends.push_back({run.outer, end});
    std::int64_t& known = farthest.emplace(scope.size_in(run.outer), end).first->second;
    if (is_beyond(end, known)) known = end;
  }
  const auto by_size = transformed(farthest, [](const auto& end) { return Observation{end.first, end.second}; });
  // Small sizes may lack the room for the loop's last turns.
  const std::vector<Observation> largest(
      by_size.end() - static_cast<std::ptrdiff_t>(std::min(scope.first_loop(), by_size.size())), by_size.end());

  std::optional<Expression> exact = fit_value(ends, scope);
  const bool has_ranges = std::ranges::any_of(runs, [](const LoopRun& run) { return run.values.size() > 1; });
  std::vector<Expression> bounds;
  if (exact && (is_plain(*exact) || !has_ranges)) bounds.push_back(std::move(*exact));
  std::vector<std::optional<Expression>> wider{fit_value(by_size, scope), fit_value(largest, scope)};
  // An exponent that ran up to n would overflow.
  const bool is_exponent =
      scope.has_powers && std::ranges::all_of(farthest, [](const auto& end) {
        return std::cmp_less(end.second, std::bit_width(static_cast<std::uint64_t>(end.first[variable_n])));
      });
  for (const std::size_t size : scope.sizes()) {
    const Expression n = Expression::variable(size);
    wider.emplace_back(is_upper ? plus(is_exponent ? Expression(Expression::Op::log2, {n}) : n, -1) : Expression());
  }
  for (const std::optional<Expression>& bound : wider) {
    if (!bound || !is_plain(*bound)) continue;
    const auto passes = [&](const Observation& end) { return is_beyond(end.value, bound->evaluate(end.variables)); };
    const auto is_same = [&](const Expression& other) {
      return std::ranges::all_of(
          runs, [&](const LoopRun& run) { return other.evaluate(run.outer) == bound->evaluate(run.outer); });
    };
    if (std::ranges::any_of(ends, passes)) continue;
    const auto same = std::ranges::find_if(bounds, is_same);
    if (same == bounds.end()) {
      bounds.push_back(*bound);
    } else if (std::ranges::any_of(scope.sizes(),
                                   [&](std::size_t size) { return same->mentions(size + variable_r); })) {
      *same = *bound;
    }
  }
  return bounds;
}

std::optional<std::pair<Loop, Guard>> fit_loop(const std::vector<LoopRun>& runs, const Scope& scope,
                                               const std::vector<Expression>& hints) {
  // Where a guard ends the loop, a constant bound may only be the most that these sizes reach.
  constexpr std::size_t cost_of_a_doubtful_bound = 8;
  std::optional<std::pair<Loop, Guard>> best;
  const std::vector<Expression> upper_bounds = likely_bounds(runs, Bound::upper, scope);
  std::size_t least_cost = std::string::npos;
  for (const Expression& from : likely_bounds(runs, Bound::lower, scope)) {
    for (const Expression& to : upper_bounds) {
      std::size_t cost = write_value(from, scope.names).size() + write_value(to, scope.names).size();
      if (cost >= least_cost) continue;
      const std::optional<Guard> guard = guard_within(from, to, runs, scope, hints);
      if (!guard) continue;
      cost += guard_text(*guard, scope.names).size();
      if (!guard->empty() && to.is_constant()) cost += cost_of_a_doubtful_bound;
      if (cost >= least_cost) continue;
      least_cost = cost;
      best = {Loop{scope.names.back(), from, to}, *guard};
    }
  }
  return best;
}

}  // namespace chunkproof::family::lifting
