#include "family/sweep.hpp"

#include <algorithm>

#include "family/sizes.hpp"

namespace chunkproof::family {
namespace {

CheckOptions options_for_size(std::int32_t ranks, const CheckOptions& options) {
  CheckOptions own = options;
  if (options.on_stage) {
    own.on_stage = [&options, ranks](std::string_view stage) {
      options.on_stage(fmt::format("n = {}, {}", ranks, stage));
    };
  }
  if (options.on_query) {
    own.on_query = [&options, ranks](const std::string& name, const std::string& script) {
      options.on_query(fmt::format("n{}.{}", ranks, name), script);
    };
  }
  return own;
}

/// Each kind is told once, at the smallest size that has it.
void keep_new_warnings(const std::vector<Finding>& findings, std::vector<Finding>& kept) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::warning && std::ranges::count(kept, finding.kind, &Finding::kind) == 0) {
      kept.push_back(finding);
    }
  }
}

}  // namespace

Result sweep(const Family& family, RankRange sizes, const CheckOptions& options) {
  sizes.least = std::max(sizes.least, family.min_ranks());
  if (sizes.least > sizes.most) {
    throw InputError(fmt::format("--sizes ends below the family's min_ranks, {}", family.min_ranks()));
  }
  std::vector<Finding> warnings;
  Result result;
  std::optional<std::uint64_t> max_bytes;
  for (std::int32_t ranks = sizes.least; ranks <= sizes.most; ++ranks) {
    for (const Size& size : family.sizes_with(ranks)) {
      result = check_size(family, size, options_for_size(ranks, options));
      if (result.verdict == Verdict::unknown)
        result.reason = fmt::format("at {}, {}", family.size_text(size), result.reason);
      if (result.verdict != Verdict::proved) return result;
      if (result.bounds.max_bytes) max_bytes = result.bounds.max_bytes;
      keep_new_warnings(result.findings, warnings);
    }
  }
  if (!result.subject)
    throw InputError(fmt::format("--sizes holds none of the family's sizes, {}", family.sizes_text()));
  if (!family.sizes_text().empty()) result.assumptions.push_back(family.sizes_text());
  result.findings = std::move(warnings);
  result.bounds.ranks = sizes;
  result.bounds.max_bytes = max_bytes;
  if (!family.root.is_constant()) result.subject->root.reset();
  return result;
}

}  // namespace chunkproof::family
