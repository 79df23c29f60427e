// Proves families for every size, and matches compiled files against one.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "core/result.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Proved for every n from `min_ranks` on, violated at the smallest size that fails, or unknown with the obligation
/// that stayed open. Of `options` it uses the timeout, jobs, strict, and the two callbacks.
/// Without a proof, it spends `search_budget`, in loop turns, on looking for a size that fails.
Result prove_all_sizes(const Family& family, const CheckOptions& options, std::int64_t search_budget = 30'000'000);

struct ProofRequest {
  /// Files, and "-" for standard input.
  std::vector<std::string> families;
  /// Check these sizes one by one, in place of a proof for all.
  std::optional<RankRange> sizes;
  /// Schedules that should be instances of the one family.
  std::vector<std::string> matches;
  /// Where to write each query as SMT-LIB.
  std::optional<std::string> query_directory;
  /// May be called from any thread.
  std::function<void(const std::string& file, std::string_view stage)> on_progress;
};

/// A result for each family, then one for each of `matches`. Throws InputError if the request contradicts itself.
std::vector<Result> prove_files(const ProofRequest& request, const CheckOptions& options);

}  // namespace chunkproof::family
