// Which sizes a lifted family speaks of.
#pragma once

#include "family/lifting/series.hpp"

namespace chunkproof::family::lifting {

/// What the files suggest, the widest first. `names` are those of the sizes, and empty for n.
std::vector<SizeClaim> likely_claims(Series files, const std::vector<std::string>& names);

/// Whether `check` proves the family at each of `sizes` that it has.
bool is_right(const Family& family, const std::vector<Size>& sizes);

/// A few that lie beyond the files.
std::vector<Size> larger_sizes(const SizeClaim& claim, const Size& largest);

/// A program that was compiled only at every second size, say, may not be meant for the others. If the family fails
/// between the sizes, this is a condition for their like. Otherwise it is empty.
std::string stride_condition(FittedFamily fitted, Series files);

/// "n >= 4 with n%2 == 0"
std::string claim_text(const SizeClaim& claim);
/// "n = 4..6, 8", or "nodes x gpus = 2x4, 3x4"
std::string sizes_text(Series files, const SizeClaim& claim);

}  // namespace chunkproof::family::lifting
