#include "family/sizes.hpp"

#include <map>

#include "check/check.hpp"
#include "family/instantiate.hpp"
#include "formats/msccl/program.hpp"

namespace chunkproof::family {
namespace {

using Paths = std::map<const FamilyStep*, std::string>;

template <class Leaf>
void collect_paths(const std::vector<Entry<Leaf>>& entries, Paths& paths) {
  for (const Entry<Leaf>& entry : entries) {
    collect_paths(entry.body, paths);
    if (!entry.leaf) continue;
    if constexpr (std::is_same_v<Leaf, FamilyStep>) {
      paths[&*entry.leaf] = entry.path;
    } else {
      collect_paths(entry.leaf->steps, paths);
    }
  }
}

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
  Paths paths;
  collect_paths(family.blocks, paths);
  instantiate(family, size, [&](StepRef ref, const FamilyStep& source, std::span<const std::int64_t>) {
    const auto found = wanted.find(ref);
    if (found == wanted.end()) return;
    for (ShownStep* step : found->second) step->path = paths.at(&source);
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

}  // namespace chunkproof::family
