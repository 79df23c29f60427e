// Guesses at why a family is right. Nothing trusts them: a wrong one makes an obligation fail.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/family/expression.hpp"

namespace chunkproof::inline ir {

/// Input chunk `chunk`, summed over `length` ranks that follow one another around the ring from `start`.
struct ArcGuess {
  /// Empty in the last case of a list.
  std::vector<Comparison> when;
  Expression chunk;
  Expression start;
  Expression length;
};

/// A step of one size's schedule.
struct StepSample {
  std::size_t site = 0;
  std::vector<std::int64_t> variables;
};

/// `later` waits for `earlier`.
struct WaitSample {
  StepSample earlier;
  StepSample later;
};

struct Guesses {
  /// For each step site, what it computes: the first case that applies. Empty where there is no guess.
  std::vector<std::vector<ArcGuess>> results;
  /// For each step site, the terms of which its clock may be a combination. A clock grows along every wait.
  std::vector<std::vector<Expression>> clock_terms;
  std::vector<WaitSample> waits;
};

/// The sum of `terms` times `factors`, spelled as a person would.
Expression combination(const std::vector<Expression>& terms, const std::vector<std::int64_t>& factors);

}  // namespace chunkproof::inline ir
