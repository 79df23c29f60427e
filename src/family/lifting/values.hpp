// Finds a short expression for numbers that were seen in the files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "family/lifting/scope.hpp"

namespace chunkproof::family::lifting {

struct Observation {
  Values variables;
  std::int64_t value = 0;
};

/// A linear expression with at most one further term: a remainder, a quotient, or one that steps from 0 to 1 where one
/// variable passes another; where the scope has powers, also one of a butterfly. `observations` is not empty.
std::optional<Expression> fit_value(const std::vector<Observation>& observations, const Scope& scope);

/// The numbers below `count` in an order whose every beginning is spread over all of them.
std::vector<std::size_t> scattered(std::size_t count);

Expression modulo(const Expression& expression, std::size_t size);
/// Never negative.
std::int64_t wrapped(std::int64_t value, std::int64_t ranks);

}  // namespace chunkproof::family::lifting
