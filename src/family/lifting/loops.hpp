// Finds the bounds and the guard of a loop from the values that its variable takes.
#pragma once

#include "family/lifting/draft.hpp"

namespace chunkproof::family::lifting {

/// One run of a loop.
struct Turns {
  /// The variables around the loop.
  Values outer;
  /// In ascending order; empty where the loop has no turn.
  std::vector<std::int64_t> values;
};

/// Expressions that no value is below, or with `is_upper` above: the tightest first. Some run has a turn.
std::vector<Expression> likely_bounds(const std::vector<Turns>& runs, bool is_upper, const Scope& scope);

/// Gives `draft` a loop over the scope's last variable, and a guard if the loop has gaps. False if none is found.
bool fit_loop(Draft& draft, const std::vector<Turns>& runs, const Scope& scope);

Values extended(Values outer, std::int64_t value);

}  // namespace chunkproof::family::lifting
