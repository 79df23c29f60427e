// One proof for every rank count.
#pragma once

#include "core/options.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Proved for every n from `min_ranks` on, violated at the smallest size that fails, or unknown with the obligation
/// that stayed open. Of `options` it uses the timeout, jobs, strict, and the two callbacks.
Result prove_all_sizes(const Family& family, const CheckOptions& options);

}  // namespace chunkproof::family
