#include "family/size_checks.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "family/instantiate.hpp"
#include "family/sizes.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

constexpr std::int32_t largest_size_that_must_load = 24;
constexpr std::int32_t largest_size_for_smt = 9;

/// In loop turns, and once for the next sizes and once for the larger ones.
constexpr std::int64_t search_budget = 30'000'000;
constexpr std::int64_t turns_per_step = 20;

}  // namespace

std::int32_t SizeChecks::size_from(std::int64_t ranks) const {
  while (ranks <= limits::ranks && !family_.has_size(ranks)) ++ranks;
  return static_cast<std::int32_t>(std::min<std::int64_t>(ranks, std::numeric_limits<std::int32_t>::max()));
}

void SizeChecks::count_as_right(std::int64_t below) {
  next_ = size_from(below);
}

std::optional<Result> SizeChecks::check_next() {
  std::optional<Result> refutation = check(next_);
  if (!refutation) count_as_right(next_ + 1);
  return refutation;
}

std::optional<Result> SizeChecks::check(std::int32_t ranks) {
  check_time();
  if (options_.on_stage) options_.on_stage(fmt::format("checking {} ranks", ranks));
  // Every family outgrows the loaders' 8- and 16-bit fields, so at large sizes only the plain reading counts.
  std::set<Kind> allowed;
  if (ranks > largest_size_that_must_load) allowed.insert(Kind::loader_mismatch);
  Result result = check_size(family_, ranks,
                             {.allowed = allowed,
                              .strict = options_.strict,
                              .engine = ranks > largest_size_for_smt ? Engine::graph : Engine::smt,
                              .jobs = options_.jobs});
  if (result.verdict == Verdict::violated) return result;
  asked_z3 = asked_z3 || result.asked_z3;
  if (result.verdict != Verdict::proved) throw Undecided(result.reason);
  // One chunk a step is one message at any size, so a right size has no bound.
  ensure(!result.bounds.any(), "a family's schedule is right for calls of every size or of none");
  for (const Finding& finding : result.findings) {
    const bool is_new = std::ranges::count(warnings, finding.kind, &Finding::kind) == 0;
    if (is_new && finding.severity == Severity::warning && finding.kind != Kind::loader_mismatch)
      warnings.push_back(finding);
  }
  assumptions = result.assumptions;
  return std::nullopt;
}

bool SizeChecks::affords(std::int32_t ranks, std::int64_t& budget) const {
  if (ranks > limits::ranks) return false;
  try {
    const Extent extent = extent_at(family_, ranks);
    const std::int64_t chunks = std::int64_t{value_at(family_.chunks, ranks)} + value_at(family_.scratch, ranks);
    budget -= extent.turns + turns_per_step * extent.steps + std::max<std::int64_t>(0, chunks) * ranks;
    return budget >= 0;
  } catch (const InputError&) {
    return false;
  }
}

std::optional<Result> SizeChecks::search() {
  for (std::int64_t budget = search_budget; affords(next_, budget);) {
    if (std::optional<Result> refutation = check_next()) return refutation;
  }
  std::int64_t budget = search_budget;
  std::int32_t right = next_ - 1;
  for (std::int32_t ranks = next_; affords(ranks, budget); ranks = size_from(std::int64_t{ranks} * 3 / 2)) {
    if (std::optional<Result> refutation = check(ranks)) return narrow_down(right, ranks, std::move(*refutation));
    ranks == next_ ? count_as_right(ranks + 1) : larger_.push_back(ranks);
    right = ranks;
  }
  return std::nullopt;
}

Result SizeChecks::narrow_down(std::int32_t right, std::int32_t wrong, Result refutation) {
  attempt([&] {
    for (std::int32_t above = wrong; right + 1 < above;) {
      const std::int32_t middle = right + (above - right) / 2;
      const std::int32_t ranks = size_from(middle);
      std::optional<Result> smaller = ranks < above ? check(ranks) : std::nullopt;
      if (smaller) refutation = std::move(*smaller);
      (smaller || ranks >= above) ? above = middle : right = ranks;
    }
  });
  if (wrong > next_) {
    refutation.findings.push_back(
        {.kind = Kind::assumed,
         .severity = Severity::note,
         .message = fmt::format("a smaller size may fail too: from {} on, only some were checked", next_)});
  }
  return refutation;
}

std::string SizeChecks::right_sizes() const {
  if (next_ == size_from(family_.min_ranks)) return "";
  std::vector<std::string> sizes{fmt::format("n = {}..{}", family_.min_ranks, next_ - 1)};
  for (const std::int32_t ranks : larger_) sizes.push_back(std::to_string(ranks));
  return listed(sizes) + (family_.sizes.empty() ? "" : ", where " + family_.sizes_text());
}

}  // namespace chunkproof::family
