#include <algorithm>
#include <map>

#include "check/check.hpp"
#include "family/instantiate.hpp"
#include "family/size_checks.hpp"
#include "formats/msccl/program.hpp"
#include "ir/family/sites.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace chunkproof::family {
namespace {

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

}  // namespace

Result check_size(const Family& family, const Size& size, const CheckOptions& options) {
  const std::int32_t ranks = size.ranks();
  const msccl::Schedule schedule = instantiate(family, size);
  const Rank root(value_at(family.root, size));
  CheckOptions own = options;
  own.root = root;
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

}  // namespace chunkproof::family
