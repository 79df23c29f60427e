// Proves a family right for all rank counts from some size on, with n symbolic, in linear integer arithmetic.
//
// Each obligation speaks of one n at a time. So where one fails, everything below its smallest failing size is
// still proved.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ir/family/guesses.hpp"
#include "ir/family/sites.hpp"
#include "support/error.hpp"

namespace chunkproof::encodings {

/// Where a proof stops. The family may be wrong there, or only the guesses.
struct Gap {
  std::int64_t ranks = 0;
  std::string obligation;
};

struct Induction {
  /// Nothing if every size is proved.
  std::optional<Gap> gap;
  Clocks clocks;
};

/// Receives each obligation that holds, as an SMT-LIB script.
using ObligationSink = std::function<void(const std::string& name, const std::string& script)>;

/// `sampled_ranks` is a size that is known to be right. Throws Undecided if time runs out.
Induction prove_by_induction(const Sites& sites, const Guesses& guesses, std::int64_t least_ranks,
                             std::int64_t sampled_ranks, const ObligationSink& sink);

}  // namespace chunkproof::encodings
