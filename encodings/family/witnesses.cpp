#include "encodings/family/witnesses.hpp"

#include <algorithm>
#include <set>

#include "encodings/family/powers.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::encodings::family {
namespace {

using TermList = std::vector<z3::expr>;

/// In a small model many terms have one value by accident. These bound how many are kept of the first variable that
/// no equation gives and of each later one, and how many choices are tried in all.
constexpr std::size_t most_first_choices = 16;
constexpr std::size_t most_later_choices = 3;
constexpr int most_tries = 150;

z3::expr_vector alone(const z3::expr& term) {
  z3::expr_vector list(term.ctx());
  list.push_back(term);
  return list;
}

z3::expr replaced(z3::expr whole, const z3::expr& part, const z3::expr& by) {
  return whole.substitute(alone(part), alone(by));
}

/// The term that `part` equals where `gap` is 0, rounded down. Nothing unless `gap` is linear in it.
std::optional<z3::expr> solved(const z3::expr& gap, const z3::expr& part) {
  const z3::expr rest = replaced(gap, part, gap.ctx().int_val(0));
  if (z3::eq(rest, gap)) return std::nullopt;
  std::int64_t factor = 0;
  if (!(replaced(gap, part, gap.ctx().int_val(1)) - rest).simplify().is_numeral_i64(factor) || factor == 0)
    return std::nullopt;
  return ((factor > 0 ? -rest : rest) / gap.ctx().int_val(std::abs(factor))).simplify();
}

/// A comparison, as the difference of its sides.
struct Literal {
  z3::expr fact;
  z3::expr gap;
  bool is_equation = false;
};

/// Comparisons with bound variables that hold at the step, and from which the claim follows there.
class Implicant {
 public:
  Implicant(const Denial& denial, Assignment& step) : bound_(denial.bound), step_(step) { add(denial.claim); }

  std::vector<Literal> literals;

 private:
  void add(const z3::expr& fact) {
    if (!seen_.insert(fact.id()).second || !mentions(fact, bound_)) return;
    const bool holds = step_.holds(fact);
    if (fact.arg(0).is_int()) {
      const z3::expr left = resolved(fact.arg(0));
      const z3::expr right = resolved(fact.arg(1));
      const z3::expr plain = fact.decl()(left, right);
      literals.push_back({holds ? plain : !plain, left - right, holds && fact.is_eq()});
      return;
    }
    const bool one_decides = holds ? fact.is_or() : fact.is_and();
    for (unsigned index = 0; index < fact.num_args(); ++index) {
      if (one_decides && step_.holds(fact.arg(index)) != holds) continue;
      add(fact.arg(index));
      if (one_decides) break;
    }
  }

  z3::expr resolved(const z3::expr& term) {
    if (term.num_args() == 0 || !mentions(term, bound_)) return term;
    if (term.is_ite()) {
      add(term.arg(0));
      return resolved(term.arg(step_.holds(term.arg(0)) ? 1 : 2));
    }
    z3::expr_vector arguments(term.ctx());
    for (unsigned index = 0; index < term.num_args(); ++index) arguments.push_back(resolved(term.arg(index)));
    return term.decl()(arguments);
  }

  const z3::expr_vector& bound_;
  Assignment& step_;
  std::set<unsigned> seen_;
};

class Projection {
 public:
  Projection(const Denial& denial, Assignment& step, const z3::expr& query) : bound_(denial.bound), step_(step) {
    for (const z3::expr& part : parts_of(query && denial.claim)) {
      for (unsigned index = 0; is_power_term(part) && index < part.num_args(); ++index) {
        if (is_exponent_of(part, index) && is_free(part.arg(index))) exponents_.push_back(part.arg(index));
      }
    }
    for (const z3::expr& part : parts_of(denial.claim)) {
      if (!part.is_int() || !part.is_const() || part.is_numeral() || !is_free(part)) continue;
      const auto holds_it = [&](const z3::expr& exponent) { return mentions(exponent, alone(part)); };
      if (std::ranges::none_of(exponents_, holds_it)) numbers_.push_back(part);
    }
  }

  /// Takes the bound variables out of `terms` one by one, for as long as `literals` hold.
  void project(const std::vector<Literal>& literals, const Witness& terms, std::size_t most_choices) {
    check_time();
    TermList open;
    for (const z3::expr& term : terms) {
      if (z3::eq(term, bound_[static_cast<int>(&term - terms.data())])) open.push_back(term);
    }
    if (open.empty()) return found.push_back(terms);
    if (const auto equation = best_equation(literals, open)) {
      try_value(literals, terms, equation->first, equation->second, most_choices);
      return;
    }
    // Numbers tend to follow from exponents, and not the other way round.
    const auto exponent = std::ranges::find_if(open, [&](const z3::expr& one) { return is_exponent(literals, one); });
    const z3::expr& variable = exponent == open.end() ? open.front() : *exponent;
    std::size_t choices = 0;
    for (const z3::expr& candidate : candidates_for(literals, variable)) {
      if (choices == most_choices || tries_ >= most_tries) break;
      const std::size_t before = found.size();
      try_value(literals, terms, variable, candidate, most_later_choices);
      if (found.size() > before) ++choices;
    }
  }

  std::vector<Witness> found;

 private:
  bool is_free(const z3::expr& term) const { return !mentions(term, bound_); }

  void try_value(const std::vector<Literal>& literals, const Witness& terms, const z3::expr& variable,
                 const z3::expr& value, std::size_t most_choices) {
    std::vector<Literal> left;
    for (const Literal& literal : literals) {
      const z3::expr fact = replaced(literal.fact, variable, value);
      if (!is_free(fact)) {
        left.push_back({fact, replaced(literal.gap, variable, value).simplify(), literal.is_equation});
      } else if (!step_.holds(fact)) {
        return;
      }
    }
    if (most_choices == most_later_choices) ++tries_;
    const auto with_value = [&](const z3::expr& term) { return replaced(term, variable, value).simplify(); };
    project(left, transformed(terms, with_value), most_choices);
  }

  static bool is_exponent(const std::vector<Literal>& literals, const z3::expr& variable) {
    return std::ranges::any_of(literals, [&](const Literal& literal) {
      return std::ranges::any_of(parts_of(literal.gap), [&](const z3::expr& part) {
        const unsigned last = part.num_args() - 1;
        return is_power_term(part) && is_exponent_of(part, last) && mentions(part.arg(last), alone(variable));
      });
    });
  }

  /// A variable and its value. One that needs no other bound variable is best.
  std::optional<std::pair<z3::expr, z3::expr>> best_equation(const std::vector<Literal>& literals,
                                                             const TermList& open) const {
    std::optional<std::pair<z3::expr, z3::expr>> first;
    for (const Literal& literal : literals) {
      if (!literal.is_equation) continue;
      for (const z3::expr& variable : open) {
        const std::optional<z3::expr> value = solved(literal.gap, variable);
        if (value && is_free(*value)) return {{variable, *value}};
        if (value && !first) first.emplace(variable, *value);
      }
    }
    return first;
  }

  /// What an argument of a power term in `gap` is apt to be.
  TermList likely_arguments(const z3::expr& gap, const z3::expr& power_term, unsigned argument) const {
    TermList likely;
    if (!is_exponent_of(power_term, argument)) {
      likely = numbers_;
      for (const z3::expr& number : numbers_) {
        if (argument == 0 && power_term.num_args() == 2 && is_exponent_of(power_term, 1)) {
          for (const z3::expr& exponent : exponents_)
            likely.insert(likely.end(), {flipped(number, exponent), rounded_down(number, exponent)});
        } else if (power_term.num_args() == 2) {
          likely.push_back(exclusive_or(number, power_term.arg(1 - argument)));
        }
      }
      return likely;
    }
    const z3::expr number = power_term.arg(0);
    const std::optional<z3::expr> value = solved(gap, power_term);
    if (argument == 0 && value) likely = {logarithm(*value), logarithm(*value - 1)};
    if (argument == 0) return likely;
    if (value) likely.push_back(parting_bit(number, *value));
    // Its lowest set bit, its lowest clear bit and its highest bit, by which binomial trees go.
    likely.insert(likely.end(), {parting_bit(number, number - 1), parting_bit(number, number + 1), logarithm(number)});
    for (const z3::expr& other : numbers_) likely.push_back(parting_bit(number, other));
    // The nearest set bits on either side of an exponent.
    for (const z3::expr& exponent : exponents_) {
      const z3::expr high = rounded_down(number, exponent);
      likely.insert(likely.end(), {logarithm(number - high), parting_bit(high, high - 1)});
    }
    return likely;
  }

  TermList candidates_for(const std::vector<Literal>& literals, const z3::expr& variable) const {
    TermList plain;
    TermList of_powers;
    const auto add = [&](TermList& list, const z3::expr& gap) {
      const std::optional<z3::expr> value = solved(gap, variable);
      if (value && is_free(*value)) list.push_back(*value);
    };
    for (const Literal& literal : literals) {
      add(plain, literal.gap);
      for (const z3::expr& part : parts_of(literal.gap)) {
        for (unsigned index = 0; is_power_term(part) && index < part.num_args(); ++index) {
          if (!mentions(part.arg(index), alone(variable))) continue;
          for (const z3::expr& likely : likely_arguments(literal.gap, part, index))
            add(of_powers, part.arg(index) - likely);
        }
      }
    }
    if (is_exponent(literals, variable)) plain = concatenated(plain, exponents_);
    TermList candidates;
    std::set<unsigned> seen;
    for (const int offset : {0, 1, -1}) {
      for (const z3::expr& value : concatenated(plain, of_powers)) {
        const z3::expr candidate = (value + offset).simplify();
        if (seen.insert(candidate.id()).second) candidates.push_back(candidate);
      }
    }
    return candidates;
  }

  const z3::expr_vector& bound_;
  Assignment& step_;
  /// What the query has of each, outside its bound variables.
  TermList exponents_;
  TermList numbers_;
  int tries_ = 0;
};

}  // namespace

bool mentions(const z3::expr& term, const z3::expr_vector& constants) {
  z3::expr_vector zeros(term.ctx());
  while (zeros.size() < constants.size()) zeros.push_back(term.ctx().int_val(0));
  return !z3::eq(term, z3::expr(term).substitute(constants, zeros));
}

std::vector<Witness> witnesses_for(const Denial& denial, Assignment& step, const z3::expr& query) {
  Witness variables;
  for (const z3::expr& variable : denial.bound) variables.push_back(variable);
  Projection projection(denial, step, query);
  projection.project(Implicant(denial, step).literals, variables, most_first_choices);
  return std::move(projection.found);
}

}  // namespace chunkproof::encodings::family
