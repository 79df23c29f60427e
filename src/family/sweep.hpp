// A family checked at each size of a range, which proves nothing of other sizes.
#pragma once

#include "core/options.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// The result of the smallest size that is not proved, or else one that carries the range as its bound. Skips sizes
/// below `min_ranks`, and throws InputError if that leaves none. The timeout is for all sizes together.
Result sweep(const Family& family, RankRange sizes, const CheckOptions& options);

}  // namespace chunkproof::family
