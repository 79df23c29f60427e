// The guesses at what steps compute, as terms.
#pragma once

#include "encodings/family/memory.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings::family {

/// The fields of an ArcGuess. A value for which there is no guess is undefined, like memory that was never written.
struct ArcTerms {
  z3::expr kind;
  Tuple chunk;
  Tuple start;
  Tuple extents;

  /// Where uses are counted, which sum it belongs to.
  Tuple sum() const { return concatenated(chunk, start); }
  z3::expr is(ValueKind wanted) const { return kind == static_cast<int>(wanted); }
  z3::expr is_part() const { return is(ValueKind::part_of_sum); }
  z3::expr is_whole() const { return is(ValueKind::whole_sum); }
};

inline std::size_t chunk_coordinates(const Terms& terms) {
  return shape_of(terms.family(), Buffer::input).size();
}

inline z3::expr kind_term(Terms& terms, ValueKind kind) {
  return terms.number(static_cast<std::int64_t>(kind));
}

/// Of a kind that has no extents.
inline ArcTerms plain_value(Terms& terms, ValueKind kind, const Tuple& chunk, const Tuple& start) {
  return {kind_term(terms, kind), chunk, start, Tuple(start.size(), terms.number(0))};
}

inline ArcTerms undefined_value(Terms& terms) {
  const z3::expr zero = terms.number(0);
  return plain_value(terms, ValueKind::undefined, Tuple(chunk_coordinates(terms), zero),
                     Tuple(terms.ranks().size(), zero));
}

/// The value that the first of `cases` which applies gives.
inline ArcTerms guessed(Terms& terms, std::span<const ArcGuess> cases, const Variables& variables) {
  if (cases.empty()) return undefined_value(terms);
  const ArcGuess& guess = cases.front();
  const ArcTerms rest = guessed(terms, cases.subspan(1), variables);
  const auto pick = [&](const z3::expr& here, const z3::expr& otherwise) {
    return guess.when.empty() ? here : z3::ite(terms.holds(guess.when, variables), here, otherwise);
  };
  const auto pick_each = [&](const std::vector<Expression>& here, const Tuple& otherwise) {
    Tuple parts;
    for (const z3::expr& other : otherwise) parts.push_back(pick(terms.value(here.at(parts.size()), variables), other));
    return parts;
  };
  return {pick(kind_term(terms, guess.kind), rest.kind), pick_each(guess.chunk, rest.chunk),
          pick_each(guess.start, rest.start), pick_each(guess.extents, rest.extents)};
}

inline ArcTerms guessed_result(Terms& terms, const Guesses& guesses, const Instance& step) {
  return guessed(terms, guesses.results[step.site->index], step.variables);
}

inline std::size_t operand_count(const StepSite& site) {
  return Memory::loads_of(site).size() + (site.step->effects().receives ? 1 : 0);
}

/// Where uses are counted: that the step makes a part of a sum, or ends one.
inline z3::expr works_on_sum(Terms& terms, Memory& memory, const Guesses& guesses, const Instance& step) {
  if (operand_count(*step.site) > 1) return terms.truth(true);
  return guessed_result(terms, guesses, step).is_part() && !memory.copies_onto_itself(step);
}

}  // namespace chunkproof::encodings::family
