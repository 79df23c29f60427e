#include "family/size_checks.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "family/instantiate.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

constexpr std::int32_t largest_size_that_must_load = 24;
constexpr std::int32_t largest_size_for_smt = 9;

constexpr std::int64_t turns_per_step = 20;

}  // namespace

CheckOptions options_at(const Size& size, Engine engine, const CheckOptions& asked) {
  return {.runtime = asked.runtime,
          .waives_limits = size.ranks() > largest_size_that_must_load,
          .allowed = asked.allowed,
          .strict = asked.strict,
          .engine = engine,
          .jobs = asked.jobs};
}

std::int32_t SizeChecks::last_level() const {
  // Up to here, no size of two dimensions passes the limit on ranks.
  constexpr std::int32_t of_two_dimensions = 512;
  return family_.dimensions.size() > 1 ? of_two_dimensions : limits::ranks;
}

std::int32_t SizeChecks::level_from(std::int64_t level) const {
  while (level <= last_level() && family_.sizes_at(static_cast<std::int32_t>(level)).empty()) ++level;
  return static_cast<std::int32_t>(std::min<std::int64_t>(level, std::numeric_limits<std::int32_t>::max()));
}

void SizeChecks::count_as_right(std::int64_t below) {
  next_ = level_from(below);
}

std::optional<Result> SizeChecks::check_next() {
  std::optional<Result> refutation = check(next_);
  if (!refutation) count_as_right(next_ + 1);
  return refutation;
}

std::optional<Result> SizeChecks::check(std::int32_t level) {
  for (const Size& size : family_.sizes_at(level)) {
    if (auto refutation = check(size, size.ranks() > largest_size_for_smt ? Engine::graph : Engine::smt))
      return refutation;
  }
  return std::nullopt;
}

std::optional<Result> SizeChecks::check(const Size& size, Engine engine) {
  const std::int32_t ranks = size.ranks();
  check_time();
  if (options_.on_stage) options_.on_stage(fmt::format("checking {} ranks", ranks));
  Result result = check_size(family_, size, options_at(size, engine, options_));
  if (result.verdict == Verdict::violated) return result;
  asked_z3 = asked_z3 || result.asked_z3;
  if (result.verdict != Verdict::proved) throw Undecided(result.reason);
  hangs_in_large_calls = hangs_in_large_calls || result.bounds.max_bytes;
  for (const Finding& finding : result.findings) {
    const bool is_new = std::ranges::count(warnings, finding.kind, &Finding::kind) == 0;
    if (is_new && finding.severity == Severity::warning) warnings.push_back(finding);
  }
  assumptions = result.assumptions;
  return std::nullopt;
}

bool SizeChecks::affords(std::int32_t level, std::int64_t& budget) const {
  try {
    return level <= last_level() && std::ranges::all_of(family_.sizes_at(level), [&](const Size& size) {
             const Workload workload = workload_at(family_, size);
             const std::int64_t chunks = std::int64_t{value_at(family_.chunks, size)} + value_at(family_.scratch, size);
             budget -=
                 workload.turns + turns_per_step * workload.steps + std::max<std::int64_t>(0, chunks) * size.ranks();
             // Each rank may have a sum of its own, with all ranks in it.
             if (family_.collective == Collective::allreduce) budget -= std::int64_t{size.ranks()} * size.ranks() / 2;
             return budget >= 0;
           });
  } catch (const InputError&) {
    return false;
  }
}

std::optional<Result> SizeChecks::search(std::int64_t search_budget) {
  for (std::int64_t budget = search_budget; affords(next_, budget);) {
    if (std::optional<Result> refutation = check_next()) return refutation;
  }
  std::int64_t budget = search_budget;
  std::int32_t right = next_ - 1;
  for (std::int32_t level = next_; affords(level, budget); level = level_from(std::int64_t{level} * 3 / 2)) {
    if (std::optional<Result> refutation = check(level)) return narrow_down(right, level, std::move(*refutation));
    level == next_ ? count_as_right(level + 1) : larger_.push_back(level);
    right = level;
  }
  return std::nullopt;
}

Result SizeChecks::narrow_down(std::int32_t right, std::int32_t wrong, Result refutation) {
  attempt([&] {
    for (std::int32_t above = wrong; right + 1 < above;) {
      const std::int32_t middle = right + (above - right) / 2;
      const std::int32_t level = level_from(middle);
      std::optional<Result> smaller = level < above ? check(level) : std::nullopt;
      if (smaller) refutation = std::move(*smaller);
      (smaller || level >= above) ? above = middle : right = level;
    }
  });
  if (wrong > next_) {
    refutation.findings.push_back(
        {.kind = Kind::assumed,
         .severity = Severity::note,
         .message = fmt::format("a smaller size may fail too: from {} = {} on, only some were checked",
                                family_.level_name(), next_)});
  }
  return refutation;
}

std::string SizeChecks::right_sizes() const {
  if (next_ == first_) return "";
  std::vector<std::string> sizes{fmt::format("{} = {}..{}", family_.level_name(), first_, next_ - 1)};
  for (const std::int32_t level : larger_) sizes.push_back(std::to_string(level));
  return listed(sizes) +
         (family_.sizes.empty() ? "" : ", where " + guard_text(family_.sizes, family_.rank_variables()));
}

}  // namespace chunkproof::family
