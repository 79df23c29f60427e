#include "family/size_checks.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "check/check.hpp"
#include "core/limits.hpp"
#include "family/instantiate.hpp"
#include "formats/msccl/program.hpp"
#include "ir/family/sites.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Up to here a loader's limit is a fault of the family. Above, survey_loading says where each runtime stops.
constexpr std::int32_t largest_size_that_must_load = 24;
/// Small sizes go through Z3 as a file of theirs would. Above, the graph engine is much faster.
constexpr std::int32_t largest_size_for_smt = 9;
/// A budget is in loop turns, and to check a step takes about as long as this many.
constexpr std::int64_t turns_per_step = 20;

/// The step of the first replica that `ref` copies, or that the nop at `ref` waits on behalf of.
StepRef original_of(const msccl::Schedule& schedule, std::int32_t replicas, StepRef ref) {
  while (schedule.step(ref).type == StepType::nop) ++ref.step;
  ref.block.value %= static_cast<std::int32_t>(schedule.gpus[ref.rank.index()].blocks.size()) / replicas;
  return ref;
}

/// Instantiates once more, which is cheaper than to keep the source of every step of every size that passes.
void add_paths(const Family& family, const Size& size, const msccl::Schedule& schedule,
               std::vector<Finding>& findings) {
  std::map<StepRef, std::vector<ShownStep*>> wanted;
  for (Finding& finding : findings) {
    for (ShownStep& step : finding.steps) wanted[original_of(schedule, family.replicas, step.ref)].push_back(&step);
  }
  if (wanted.empty()) return;
  const Sites sites(family);
  instantiate(sites.family(), size, [&](StepRef ref, const FamilyStep& source, std::span<const std::int64_t>) {
    const auto found = wanted.find(ref);
    if (found == wanted.end()) return;
    const StepSite& site = *std::ranges::find(sites.steps(), &source, &StepSite::written);
    for (ShownStep* step : found->second) step->path = site.path;
  });
}

Result wrong_root(const Family& family, const msccl::Schedule& schedule, Rank root) {
  return {.verdict = Verdict::violated,
          .subject = Subject{.name = family.name,
                             .collective = std::string(collective_names[family.collective]),
                             .ranks = schedule.ranks,
                             .steps = schedule.step_count(),
                             .placements = {family.placement}},
          .findings = {{.kind = Kind::bad_structure,
                        .message = fmt::format("the root {} is not one of the {} ranks", root, schedule.ranks),
                        .advice = "correct $.root, or raise min_ranks"}}};
}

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

/// Each kind of warning is told once, at the first size that has it.
void keep_new_warnings(const std::vector<Finding>& findings, std::vector<Finding>& kept) {
  for (const Finding& finding : findings) {
    const bool is_new = std::ranges::count(kept, finding.kind, &Finding::kind) == 0;
    if (is_new && finding.severity == Severity::warning) kept.push_back(finding);
  }
}

}  // namespace

Result check_size(const Family& family, const Size& size, const CheckOptions& options) {
  const std::int32_t ranks = size.ranks();
  const msccl::Schedule schedule = instantiate(family, size);
  const Rank root(value_at(family.root, size));
  CheckOptions own = options;
  own.root = root;
  // Which runtimes load a size is the survey's to say, also under --strict.
  own.allowed.insert(Kind::runtimes);
  Result result = root.value >= 0 && root.value < ranks ? check::check_once(msccl::ScheduleProgram(schedule), own)
                                                        : wrong_root(family, schedule, root);
  // A family is no file that a runtime could select.
  result.covers.reset();
  result.needs.reset();
  std::erase_if(result.findings, [](const Finding& finding) { return finding.kind == Kind::runtimes; });
  for (Finding& finding : result.findings) {
    finding.ranks = ranks;
    if (size.extents.size() > 1) finding.details.push_back("with " + family.size_text(size));
  }
  add_paths(family, size, schedule, result.findings);
  return result;
}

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

CheckOptions options_at(const Size& size, std::optional<Engine> engine, const CheckOptions& asked) {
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

std::int32_t SizeChecks::unchecked_from(std::int64_t least) const {
  std::int32_t level = level_from(family_, least, last_level());
  while (passed_.contains(level)) level = level_from(family_, level + 1, last_level());
  return level;
}

std::optional<Result> SizeChecks::check_next() {
  std::optional<Result> refutation = check(next_);
  if (!refutation) next_ = level_from(family_, next_ + 1, last_level());
  return refutation;
}

std::optional<Result> SizeChecks::look_ahead(std::int32_t last, std::int64_t budget) {
  for (std::int32_t level = next_; level <= last; level = level_from(family_, level + 1, last)) {
    if (!passed_.contains(level) && !affords(level, budget)) break;
    if (std::optional<Result> refutation = check(level)) return refutation;
  }
  return std::nullopt;
}

bool SizeChecks::is_right(std::int32_t level, std::int64_t& budget) {
  return affords(level, budget) && !check(level);
}

std::optional<Result> SizeChecks::check(std::int32_t level) {
  if (passed_.contains(level)) return std::nullopt;
  for (const Size& size : family_.sizes_at(level)) {
    check_time();
    if (options_.on_stage) options_.on_stage(fmt::format("checking {} ranks", size.ranks()));
    const std::optional<Engine> engine =
        size.ranks() > largest_size_for_smt ? std::optional(Engine::graph) : std::nullopt;
    Result result = check_size(family_, size, options_at(size, engine, options_));
    if (result.verdict == Verdict::violated) return result;
    asked_z3 = asked_z3 || result.asked_z3;
    if (result.verdict != Verdict::proved) throw Undecided(result.reason);
    hangs_in_large_calls = hangs_in_large_calls || result.bounds.max_bytes;
    keep_new_warnings(result.findings, warnings);
    assumptions = result.assumptions;
  }
  passed_.insert(level);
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
    count_as_right(next_);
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
  const std::int32_t end = unchecked_from(next_);
  const std::int32_t first = level_from(family_, 1, last_level());
  if (end == first) return "";
  std::vector<std::string> sizes{fmt::format("{} = {}..{}", family_.level_name(), first, end - 1)};
  for (const std::int32_t level : passed_) {
    if (level > end) sizes.push_back(std::to_string(level));
  }
  return listed(sizes) +
         (family_.sizes.empty() ? "" : ", where " + guard_text(family_.sizes, family_.rank_variables()));
}

}  // namespace chunkproof::family
