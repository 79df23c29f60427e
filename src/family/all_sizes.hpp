// One proof for every rank count.
#pragma once

#include "core/options.hpp"
#include "core/result.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Proved for every n from `min_ranks` on, violated at the smallest size that fails, or unknown with the obligation
/// that stayed open. Of `options` it uses the timeout, jobs, strict, and the two callbacks.
/// Without a proof, it spends `search_budget`, in loop turns, on looking for a size that fails.
Result prove_all_sizes(const Family& family, const CheckOptions& options, std::int64_t search_budget = 30'000'000);

}  // namespace chunkproof::family
