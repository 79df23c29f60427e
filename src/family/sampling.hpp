// What the steps of a family compute, and wait for, at sizes that are known to be right.
#pragma once

#include <optional>
#include <vector>

#include "ir/family/guesses.hpp"
#include "ir/family/sites.hpp"

namespace chunkproof::family {

struct ResultSample {
  std::vector<std::int64_t> variables;
  /// As in ArcGuess. `length` is 0 for a value that is no arc.
  std::int64_t chunk = 0;
  std::int64_t start = 0;
  std::int64_t length = 0;
};

struct Samples {
  /// For each step site, in ascending order of n.
  std::vector<std::vector<ResultSample>> results;
  std::vector<WaitSample> waits;
};

/// Takes every step of a small schedule, and a seeded selection from a large one.
void add_samples(const Sites& sites, std::int32_t ranks, Samples& samples);

}  // namespace chunkproof::family
