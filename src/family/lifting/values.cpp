#include <algorithm>
#include <limits>
#include <numeric>

#include "family/guessing/fitting.hpp"
#include "family/guessing/linear_span.hpp"
#include "family/lifting/expressions.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family::lifting {
namespace {

using Op = Expression::Op;

Expression zero_or_one(const Expression& expression) {
  return {Op::min, {Expression(Op::max, {expression, Expression::constant(0)}), Expression::constant(1)}};
}

/// Each sum of these variables with factors from -1 to 1.
std::vector<Expression> signed_sums(const std::vector<std::size_t>& numbers) {
  const std::vector<Expression> variables = transformed(numbers, &Expression::variable);
  std::vector<std::int64_t> factors(numbers.size());
  std::vector<Expression> sums;
  while (next_factors(factors, 1)) sums.push_back(combination(variables, factors));
  return sums;
}

/// `largest` has the largest value of each variable.
void add_butterfly_terms(const Values& largest, std::vector<Expression>& terms) {
  // A variable that runs further is no exponent, since no file has so many ranks.
  constexpr std::int64_t largest_exponent = 16;
  const Expression r = Expression::variable(variable_r);
  terms.push_back({Op::log2, {Expression::variable(variable_n)}});
  for (std::size_t variable = first_loop_variable; variable < largest.size(); ++variable) {
    const Expression k = Expression::variable(variable);
    terms.push_back({Op::exclusive_or, {r, k}});
    if (largest[variable] > largest_exponent) continue;
    const Expression power(Op::power, {k});
    const Expression peer(Op::flip, {r, k});
    const Expression low_bits(Op::low_bits, {r, k});
    terms.insert(terms.end(), {power, peer, low_bits, Expression(Op::low_bits, {r, plus(k, 1)}), peer - low_bits});
    terms.insert(terms.end(), {(r + power).modulo(variable_n), (r - power).modulo(variable_n)});
  }
}

std::vector<Expression> further_terms(const Values& largest, const Scope& scope) {
  // The GPUs of a usual node. Over a few small sizes, a larger divisor fits by chance.
  constexpr std::int64_t largest_divisor = 8;
  const std::size_t variable_count = largest.size();
  const std::vector<std::size_t> moving = scope.indices_and_loops(variable_count);
  std::vector<Expression> terms;
  const std::vector<Expression> sums = signed_sums(moving);
  // Offsets come from neighbours and from turns that stand before a loop, so they are small.
  for (const std::int64_t constant : {0, 1, -1, 2, -2, 3, -3}) {
    for (const std::size_t size : scope.sizes()) {
      for (const Expression& sum : sums) terms.push_back(plus(sum, constant).modulo(size));
      if (variable_count <= size + variable_r) continue;
      const Expression r = Expression::variable(size + variable_r);
      const Expression half(Op::quotient, 2, {Expression::variable(size)});
      for (const Expression& opposite : {r + half, r - half}) terms.push_back(plus(opposite, constant).modulo(size));
    }
  }
  for (std::int64_t divisor = 2; divisor <= largest_divisor; ++divisor) {
    for (std::size_t variable = 0; variable < variable_count; ++variable) {
      for (const std::int64_t constant : {0, -1, 1}) {
        const Expression dividend = plus(Expression::variable(variable), constant);
        for (const Op op : {Op::quotient, Op::remainder}) terms.emplace_back(op, divisor, std::vector{dividend});
      }
    }
  }
  for (const std::size_t variable : moving) {
    const Expression own = Expression::variable(variable);
    terms.emplace_back(Op::min, std::vector{own, Expression::constant(1)});
    for (const std::size_t other : scope.indices_and_loops(variable)) {
      const Expression lead = own - Expression::variable(other);
      terms.insert(terms.end(), {zero_or_one(lead), zero_or_one(plus(lead, 1))});
    }
  }
  if (scope.has_powers) add_butterfly_terms(largest, terms);
  return terms;
}

/// Tells cheaply which terms could complete a fit: at a few points, such a term is a combination of the linear terms
/// and the values. Here a row has what one term comes to at each point.
class TermScreen {
 public:
  explicit TermScreen(std::span<const Point> points)
      : points_(points), linear_(points.size()), with_values_(points.size()) {
    for (const Expression& term : linear_terms(points.front().variables.size())) linear_.add(row_of(term));
    with_values_ = linear_;
    with_values_.add(transformed(points, &Point::value));
  }

  /// Whether the values are linear at these points, perhaps with broken factors.
  bool looks_linear() const { return with_values_.equations().size() == linear_.equations().size(); }

  bool passes(const Expression& term) const {
    const LinearSpan::Row row = row_of(term);
    return with_values_.contains(row) && (looks_linear() || !linear_.contains(row));
  }

 private:
  LinearSpan::Row row_of(const Expression& term) const {
    return transformed(points_, [&](const Point& point) { return term.evaluate(point.variables); });
  }

  std::span<const Point> points_;
  LinearSpan linear_;
  LinearSpan with_values_;
};

/// The size of an expression, where a large divisor counts extra, since over a few small numbers it fits by chance.
std::size_t intricacy(const Expression& expression) {
  const Op op = expression.op();
  std::size_t total = op == Op::variable ? 2 : 1;
  if (op == Op::quotient || op == Op::remainder) total += 3 * (expression.number() - 2);
  for (const Expression& operand : expression.operands()) total += intricacy(operand);
  return total;
}

std::optional<Expression> fit_with(std::vector<Point> points, const Expression& term, std::size_t dimensions) {
  if (std::optional<Expression> found = fit(points, {term}, dimensions)) return found;
  // Where all sizes are even, n/2 is a multiple of n, and a fit would take n with a broken factor.
  for (Point& point : points) point.value -= term.evaluate(point.variables);
  const std::optional<Expression> rest = term.op() == Op::quotient ? fit(points, {}, dimensions) : std::nullopt;
  if (!rest) return std::nullopt;
  return rest->is_constant() ? plus(term, rest->evaluate({})) : *rest + term;
}

/// Writes `gpu % 2` for `gpu % nodes` if all that was seen has 2 nodes. No proof covers the latter, which may wrap any
/// number of times.
Expression with_fixed_sizes(const Expression& expression, const std::vector<Observation>& observations) {
  auto operands =
      transformed(expression.operands(), [&](const auto& one) { return with_fixed_sizes(one, observations); });
  if (const auto size = static_cast<std::size_t>(expression.number());
      expression.op() == Op::modulo && !expression.mentions(size + variable_r)) {
    const std::int64_t extent = observations.front().variables[size];
    if (std::ranges::all_of(observations, [&](const Observation& one) { return one.variables[size] == extent; }))
      return {Op::remainder, extent, std::move(operands)};
  }
  return {expression.op(), expression.number(), std::move(operands)};
}

std::optional<Expression> search_value(const std::vector<Observation>& observations, const Scope& scope) {
  // Few wrong terms agree at so many points, and an eighth of them already rules out most.
  constexpr std::size_t screened_points = 128;
  check_time();
  // In this order a wrong guess fails within a few points.
  std::vector<Point> points;
  for (const std::size_t index : scattered(observations.size()))
    points.push_back({observations[index].variables, observations[index].value});
  points.push_back(std::ranges::max(points, {}, [](const Point& point) { return point.variables[variable_n]; }));
  if (std::optional<Expression> plain = fit(points, {}, scope.dimensions())) return plain;

  const TermScreen screen({points.data(), std::min(points.size(), screened_points)});
  const TermScreen quick({points.data(), std::min(points.size(), screened_points / 8)});
  const auto passes = [&](const Expression& term) {
    return (quick.looks_linear() || quick.passes(term)) && screen.passes(term);
  };
  std::size_t least = std::numeric_limits<std::size_t>::max();
  std::optional<Expression> best;
  Values largest = observations.front().variables;
  for (const Observation& one : observations)
    std::ranges::transform(largest, one.variables, largest.begin(), std::ranges::max);
  for (const Expression& term : further_terms(largest, scope)) {
    const std::optional<Expression> found = passes(term) ? fit_with(points, term, scope.dimensions()) : std::nullopt;
    if (!found || intricacy(*found) >= least) continue;
    least = intricacy(*found);
    best = found;
  }
  return best;
}

}  // namespace

std::int64_t wrapped(std::int64_t value, std::int64_t ranks) {
  return (value % ranks + ranks) % ranks;
}

std::vector<std::size_t> scattered(std::size_t count) {
  // A stride near the golden section spreads most evenly.
  std::size_t stride = count * 618 / 1000 + 1;
  while (count > 0 && std::gcd(stride, count) != 1) ++stride;
  std::vector<std::size_t> order(count);
  for (std::size_t index = 0; index < count; ++index) order[index] = index * stride % count;
  return order;
}

std::optional<Expression> fit_value(const std::vector<Observation>& observations, const Scope& scope) {
  std::string numbers;
  for (const Observation& one : observations)
    fmt::format_to(std::back_inserter(numbers), "{} {};", fmt::join(one.variables, " "), one.value);
  const std::size_t key = std::hash<std::string>()(numbers);
  if (!scope.fits->contains(key)) scope.fits->emplace(key, search_value(observations, scope));
  const std::optional<Expression>& found = scope.fits->at(key);
  return found && scope.dimensions() > 1 ? with_fixed_sizes(*found, observations) : found;
}

}  // namespace chunkproof::family::lifting
