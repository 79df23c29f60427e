#include "family/guessing/fitting.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "family/guessing/linear_span.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// The whole combination of `terms` that gives each value. Where the points leave a choice, earlier terms are used.
std::optional<Expression> fit_in_order(const std::vector<Point>& points, const std::vector<Expression>& terms) {
  // A larger factor is an accident of few points.
  constexpr std::int64_t largest_factor = 1'000'000;
  LinearSpan span(terms.size() + 1);
  for (const Point& point : points) {
    LinearSpan::Row row = transformed(terms, [&](const Expression& term) { return term.evaluate(point.variables); });
    row.push_back(point.value);
    span.add(row);
    // Only the last equation can give the last column, which holds the values.
    if (span.equations().empty() || span.equations().back().back() == 0) return std::nullopt;
  }
  LinearSpan::Row factors = span.equations().back();
  const std::int64_t of_value = factors.back();
  const auto is_large = [](std::int64_t factor) { return std::abs(factor) > largest_factor; };
  if (std::abs(of_value) != 1 || std::ranges::any_of(factors, is_large)) return std::nullopt;
  factors.pop_back();
  for (std::int64_t& factor : factors) factor *= -of_value;
  return combination(terms, factors);
}

/// Where one term is a multiple of another, only one of the two may have a whole factor.
std::optional<Expression> fit_combination(const std::vector<Point>& points, const std::vector<Expression>& terms) {
  if (std::optional<Expression> fitted = fit_in_order(points, terms)) return fitted;
  std::vector<Expression> others = terms;
  std::reverse(others.begin() + 1, others.end());
  return fit_in_order(points, others);
}

/// `(a*r + b*k + c*2**k + ... + d) % n`, congruent to each value divided by `stride`.
std::optional<Expression> fit_residue(const std::vector<Point>& points, const std::vector<Expression>& extra_terms,
                                      std::int64_t stride, std::size_t modulus) {
  // Each term multiplies the choices by five, the factors from -2 to 2.
  constexpr std::size_t most_terms = 7;
  std::vector<Expression> terms{Expression::constant(1)};
  for (std::size_t variable = 0; variable < points.front().variables.size(); ++variable) {
    if (variable != modulus) terms.push_back(Expression::variable(variable));
  }
  if (terms.size() > most_terms) return std::nullopt;
  for (const Expression& term : extra_terms) {
    const bool is_distance = term.op() == Expression::Op::power || term.op() == Expression::Op::low_bits;
    if (is_distance && terms.size() < most_terms) terms.push_back(term);
  }
  std::vector<std::int64_t> factors(terms.size());
  const auto shortfall = [&](const Point& point) {
    const std::int64_t n = point.variables[modulus];
    std::int64_t rest = point.value / stride;
    for (std::size_t term = 0; term < terms.size(); ++term)
      rest -= factors[term] == 0 ? 0 : factors[term] * (terms[term].evaluate(point.variables) % n);
    return rest % n;
  };
  const Point& widest =
      *std::ranges::max_element(points, {}, [&](const Point& point) { return point.variables[modulus]; });
  const std::int64_t n = widest.variables[modulus];
  do {
    tick();
    factors[0] = 0;
    const std::int64_t offset = (shortfall(widest) + n + n / 2) % n - n / 2;
    for (const std::int64_t constant : {offset, offset - n, offset + n}) {
      factors[0] = constant;
      const auto agrees = [&](const Point& point) { return shortfall(point) == 0; };
      if (std::ranges::all_of(std::views::reverse(points), agrees)) return combination(terms, factors).modulo(modulus);
    }
  } while (next_factors(std::span(factors).subspan(1), 2));
  return std::nullopt;
}

}  // namespace

bool next_factors(std::span<std::int64_t> factors, std::int64_t largest) {
  for (std::int64_t& factor : factors) {
    factor = factor > 0 ? -factor : 1 - factor;
    if (factor <= largest) return true;
    factor = 0;
  }
  return false;
}

std::vector<Expression> linear_terms(std::size_t variable_count) {
  std::vector<Expression> terms{Expression::constant(1)};
  for (std::size_t variable = variable_count; variable-- > 0;) terms.push_back(Expression::variable(variable));
  return terms;
}

std::optional<Expression> fit(const std::vector<Point>& points, const std::vector<Expression>& extra_terms,
                              std::size_t dimensions) {
  // The most chunks of one rank that lie side by side, as in 4*((r-k)%n). Each stride is a search of its own.
  constexpr std::int64_t widest_stride = 4;
  if (auto simple = fit_in_order(points, {Expression::constant(1), Expression::variable(variable_n)})) return simple;
  const std::vector<Expression> terms = linear_terms(points.front().variables.size());
  if (std::optional<Expression> linear = fit_combination(points, terms)) return linear;
  // With powers of two, a new remainder would fit nearly anything that is below n, and each costs a case split.
  std::optional<Expression> of_extra_terms = fit_combination(points, concatenated(terms, extra_terms));
  if (of_extra_terms && std::ranges::any_of(extra_terms, &Expression::is_of_bits)) return of_extra_terms;
  for (std::size_t dimension = 0; dimension < dimensions; ++dimension) {
    for (std::int64_t stride = 1; stride <= widest_stride; ++stride) {
      const std::optional<Expression> residue =
          fit_residue(points, extra_terms, stride, variables_per_dimension * dimension);
      if (!residue) continue;
      if (auto wrapping = fit_combination(points, concatenated(terms, {*residue}))) return wrapping;
    }
  }
  return of_extra_terms;
}

}  // namespace chunkproof::family
