// Finds a short expression for numbers that were seen in the files.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ir/family/expression.hpp"

namespace chunkproof::family::lifting {

/// Of n, r and the loop variables.
using Values = std::vector<std::int64_t>;
using VariableNames = std::vector<std::string>;

struct Observation {
  Values variables;
  std::int64_t value = 0;
};

/// A linear expression with at most one further term: a remainder, a quotient, or one that steps from 0 to 1 where one
/// variable passes another. `observations` is not empty.
std::optional<Expression> fit_value(const std::vector<Observation>& observations);

/// The numbers below `count` in an order whose every beginning is spread over all of them.
std::vector<std::size_t> scattered(std::size_t count);

Expression modulo_n(const Expression& expression);
/// Never negative.
std::int64_t wrapped(std::int64_t value, std::int64_t ranks);

}  // namespace chunkproof::family::lifting
