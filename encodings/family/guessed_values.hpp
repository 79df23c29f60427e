// The guesses at what steps compute, as terms.
#pragma once

#include "encodings/family/memory.hpp"

namespace chunkproof::encodings::family {

/// As in ArcGuess. Undefined memory has length 0, and so has a value for which there is no guess.
struct ArcTerms {
  z3::expr chunk;
  z3::expr start;
  z3::expr length;

  Tuple all() const { return {chunk, start, length}; }
  /// Where uses are counted, which sum it belongs to.
  Tuple sum() const { return {chunk, start}; }
  z3::expr is_part() const { return length == static_cast<int>(ArcGuess::part_of_sum); }
};

inline ArcTerms guessed(Terms& terms, std::span<const ArcGuess> cases, const Instance& step) {
  if (cases.empty()) return {terms.number(0), terms.number(0), terms.number(0)};
  const ArcGuess& guess = cases.front();
  const ArcTerms rest = guessed(terms, cases.subspan(1), step);
  const auto pick = [&](const Expression& here, const z3::expr& otherwise) {
    const z3::expr value = terms.value(here, step.variables);
    return guess.when.empty() ? value : z3::ite(terms.holds(guess.when, step.variables), value, otherwise);
  };
  return {pick(guess.chunk, rest.chunk), pick(guess.start, rest.start), pick(guess.length, rest.length)};
}

inline ArcTerms guessed_result(Terms& terms, const Guesses& guesses, const Instance& step) {
  return guessed(terms, guesses.results[step.site->index], step);
}

inline std::size_t operand_count(const StepSite& site) {
  return Memory::loads_of(site).size() + (effects_of(site.step->type).receives ? 1 : 0);
}

/// Where uses are counted: that the step makes a part of a sum, or ends one.
inline z3::expr works_on_sum(Terms& terms, Memory& memory, const Guesses& guesses, const Instance& step) {
  if (operand_count(*step.site) > 1) return terms.truth(true);
  return guessed_result(terms, guesses, step).is_part() && !memory.copies_onto_itself(step);
}

}  // namespace chunkproof::encodings::family
