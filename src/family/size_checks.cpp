#include "family/size_checks.hpp"

#include <algorithm>
#include <limits>

#include "core/limits.hpp"
#include "family/instantiate.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Up to here a loader's limit is a fault of the family. Above, survey_loading says where each runtime stops.
constexpr std::int32_t largest_size_that_must_load = 24;
/// Small sizes go through Z3, like the induction. Above, the graph engine is much faster.
constexpr std::int32_t largest_size_for_smt = 9;
/// A budget is in loop turns, and to check a step takes about as long as this many.
constexpr std::int64_t turns_per_step = 20;

}  // namespace

std::int32_t level_from(const Family& family, std::int64_t level, std::int32_t last) {
  while (level <= last && family.sizes_at(static_cast<std::int32_t>(level)).empty()) ++level;
  return static_cast<std::int32_t>(std::min<std::int64_t>(level, std::numeric_limits<std::int32_t>::max()));
}

std::int32_t first_failing_level(const Family& family, std::int32_t passing, std::int32_t failing,
                                 const std::function<bool(std::int32_t level)>& fails) {
  // No level from `end` to below `failing` has a size.
  for (std::int32_t end = failing; passing + 1 < end;) {
    const std::int32_t middle = passing + (end - passing) / 2;
    const std::int32_t level = level_from(family, middle, end - 1);
    if (level == end) {
      end = middle;
    } else if (fails(level)) {
      failing = level;
      end = middle;
    } else {
      passing = level;
    }
  }
  return failing;
}

void keep_new_warnings(const std::vector<Finding>& findings, std::vector<Finding>& kept) {
  for (const Finding& finding : findings) {
    const bool is_new = std::ranges::count(kept, finding.kind, &Finding::kind) == 0;
    if (is_new && finding.severity == Severity::warning) kept.push_back(finding);
  }
}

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

void SizeChecks::count_as_right(std::int64_t below) {
  next_ = level_from(family_, below, last_level());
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
  keep_new_warnings(result.findings, warnings);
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
  for (std::int32_t level = next_; affords(level, budget);) {
    if (std::optional<Result> refutation = check(level)) return narrow_down(right, level, std::move(*refutation));
    if (level == next_) {
      count_as_right(level + 1);
    } else {
      larger_.push_back(level);
    }
    right = level;
    // With levels that grow by half, the last few take most of the budget.
    level = level_from(family_, std::int64_t{level} * 3 / 2, last_level());
  }
  return std::nullopt;
}

Result SizeChecks::narrow_down(std::int32_t right, std::int32_t wrong, Result refutation) {
  const auto fails = [&](std::int32_t level) {
    const std::optional<Result> smaller = check(level);
    if (smaller) refutation = *smaller;
    return smaller.has_value();
  };
  attempt([&] { first_failing_level(family_, right, wrong, fails); });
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
