// Ranks mostly do the same, so an index that differs from those at its place on the other ranks is the first to doubt.
#include <algorithm>
#include <map>

#include "formats/mscclpp/editing/proposals.hpp"

namespace chunkproof::mscclpp {
namespace {

/// An index may be the same on all ranks, or move with the rank or with the buffer's owner.
constexpr std::size_t origin_count = 3;

struct IndexUse {
  StepRef step;
  std::string path;
  std::int32_t index = 0;
  std::int32_t chunks = 1;
  std::array<std::int32_t, origin_count> origins{};

  std::int32_t wrapped(std::int64_t offset) const {
    return static_cast<std::int32_t>((offset % chunks + chunks) % chunks);
  }
  std::int32_t from(std::size_t origin) const { return wrapped(std::int64_t{index} - origins.at(origin)); }
};

/// Those at one place of one block, on every rank.
std::vector<std::vector<IndexUse>> fellow_uses(const Plan& plan) {
  std::map<std::tuple<BlockId, std::int32_t, OpType, std::string>, std::vector<IndexUse>> by_place;
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    for (const auto* operands : {&op.sources, &op.destinations}) {
      for (std::size_t entry = 0; moves_data(op.type) && entry < operands->size(); ++entry) {
        const PlanOperand& operand = (*operands)[entry];
        const Rank owner = operand.ranks.front();
        const std::int32_t chunks =
            std::max(1, operand.is_scratch() ? plan.gpus[owner.index()].scratch_chunks : plan.larger_buffer());
        const std::int32_t share = chunks / plan.ranks();
        const std::string path = fmt::format("/{}/{}/index", operands == &op.sources ? "src_buff" : "dst_buff", entry);
        by_place[{step.block, step.step, op.type, path}].push_back(
            {step, path, operand.first.offset, chunks, {0, step.rank.value * share, owner.value * share}});
      }
    }
  });
  std::vector<std::vector<IndexUse>> groups;
  groups.reserve(by_place.size());
  for (auto& [place, uses] : by_place) groups.push_back(std::move(uses));
  return groups;
}

struct OddIndex {
  IndexUse use;
  std::int32_t usual = 0;
  std::size_t fellows = 0;
};

/// Adds the use that all the others agree against, unless all agree in some way.
void add_odd_one(const std::vector<IndexUse>& uses, std::vector<OddIndex>& odd) {
  std::vector<OddIndex> found;
  for (std::size_t origin = 0; origin < origin_count; ++origin) {
    std::map<std::int32_t, std::size_t> counts;
    for (const IndexUse& use : uses) ++counts[use.from(origin)];
    if (counts.size() == 1) return;
    for (const IndexUse& use : uses) {
      const auto& [value, count] = counts.begin()->first == use.from(origin) ? *counts.rbegin() : *counts.begin();
      if (count + 1 == uses.size())
        found.push_back({use, use.wrapped(std::int64_t{value} + use.origins.at(origin)), count});
    }
  }
  odd.insert(odd.end(), found.begin(), found.end());
}

}  // namespace

void PlanEditor::offer_cures(const std::vector<Finding>& errors, RemedySink& sink) const {
  if (!plan_.refusals.empty() || std::ranges::none_of(errors, is_wrong_sum, &Finding::kind)) return;
  std::vector<OddIndex> odd;
  for (const std::vector<IndexUse>& uses : fellow_uses(plan_)) add_odd_one(uses, odd);
  const auto is_shown = [&](StepRef step) {
    return std::ranges::any_of(
        errors, [&](const Finding& error) { return std::ranges::count(error.steps, step, &ShownStep::ref) > 0; });
  };
  std::ranges::stable_sort(odd, std::greater(),
                           [&](const OddIndex& one) { return std::pair(one.fellows, is_shown(one.use.step)); });
  Proposals propose(*this, sink);
  for (const OddIndex& one : odd) propose.set(one.use.step, one.use.path, one.usual);
  if (!sink.has_cure()) remedy_errors(errors, sink);
}

}  // namespace chunkproof::mscclpp
