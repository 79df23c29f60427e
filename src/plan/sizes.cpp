#include "plan/sizes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "plan/transfers.hpp"
#include "schedule/limits.hpp"
#include "support/error.hpp"

namespace chunkproof {
namespace {

std::int64_t common_multiple(std::int64_t one, std::int64_t other) {
  const std::int64_t factor = other / std::gcd(one, other);
  if (factor > limits::chunk_bytes / one) throw Undecided("no call size divides evenly into all its slices and rounds");
  return one * factor;
}

std::int64_t as_chunk_size(std::uint64_t bytes) {
  return static_cast<std::int64_t>(std::min<std::uint64_t>(bytes, limits::chunk_bytes));
}

/// How many rounds a rank's semaphores can buffer. Those that one block uses may form a chain, so their values add up.
std::int64_t semaphore_depth(const PlanGpu& gpu) {
  std::map<SemaphoreId, const PlanBlock*> chain_of;
  for (const PlanBlock& block : gpu.blocks) {
    std::set<const PlanBlock*> joined;
    for (const PlanOp& op : block.ops) {
      for (const SemaphoreId id : op.semaphores) joined.insert(chain_of.try_emplace(id, &block).first->second);
    }
    for (auto& [id, chain] : chain_of) {
      if (joined.contains(chain)) chain = &block;
    }
  }
  std::map<const PlanBlock*, std::int64_t> depths;
  std::int64_t deepest = 0;
  for (const auto& [id, chain] : chain_of) deepest = std::max(deepest, depths[chain] += gpu.semaphores[id.index()]);
  return deepest;
}

/// What in a plan depends on the size.
struct Survey {
  explicit Survey(const Plan& plan) : grain(plan.alignment) {
    for (const PlanGpu& gpu : plan.gpus) depth = std::max(depth, semaphore_depth(gpu));
    for_each_op(plan, [&](StepRef ref, const PlanOp& op) {
      const PlanGpu& gpu = plan.gpus[ref.rank.index()];
      if (op.type == OpType::pipeline && op.loop.chunks > 0) loops.push_back(op.loop);
      for (const PlanOperand& operand : op.sources) add(plan, gpu, op, operand);
      for (const PlanOperand& operand : op.destinations) add(plan, gpu, op, operand);
    });
  }

  void add(const Plan& plan, const PlanGpu& gpu, const PlanOp& op, const PlanOperand& operand) {
    grain = common_multiple(grain, plan.alignment * (op.slice.count / std::gcd(op.slice.count, operand.size)));
    if (!plan.reuses_scratch || operand.first.buffer != Buffer::scratch) return;
    (op.is_in_loop && !moves_packets(op.type) ? wrapping_rings : fixed_rings).insert(ring_bytes(plan, gpu));
  }

  std::int64_t grain;
  std::vector<PlanOp::Loop> loops;
  std::int64_t depth = 0;
  std::set<std::int64_t> wrapping_rings;
  std::set<std::int64_t> fixed_rings;
};

/// In steps.
std::vector<std::int64_t> telling_sizes(const Survey& survey, std::int64_t step) {
  if (survey.loops.empty()) return {};
  std::int64_t rounds_per_step = std::numeric_limits<std::int64_t>::max();
  for (const PlanOp::Loop& loop : survey.loops) rounds_per_step = std::min(rounds_per_step, rounds_of(loop, step));
  std::vector<std::int64_t> sizes{1, 2, 3, survey.depth / rounds_per_step + 1, 2 * survey.depth / rounds_per_step + 2};
  for (const std::int64_t ring : survey.wrapping_rings) sizes.insert(sizes.end(), {ring / step, ring / step + 2});
  return sizes;
}

}  // namespace

PlanSizes sizes_of(const Plan& plan, std::uint64_t max_bytes) {
  const Survey survey(plan);
  PlanSizes sizes{survey.grain, survey.grain};
  for (const PlanOp::Loop& loop : survey.loops) {
    sizes.step = common_multiple(sizes.step, loop.unit_bytes / std::gcd<std::int64_t>(loop.unit_bytes, loop.chunks));
  }

  const auto chunks = static_cast<std::uint64_t>(plan.chunks_per_call());
  std::int64_t most = as_chunk_size(max_bytes / chunks);
  if (!survey.fixed_rings.empty() && *survey.fixed_rings.begin() < most)
    sizes.scratch_limit = most = *survey.fixed_rings.begin();
  most = std::max(sizes.grain, most - most % sizes.grain);
  std::int64_t least = std::max<std::int64_t>(1, as_chunk_size(plan.min_bytes / chunks));
  least = std::min(most, (least + sizes.grain - 1) / sizes.grain * sizes.grain);

  std::set<std::int64_t> chosen{least};
  for (const std::int64_t steps : telling_sizes(survey, sizes.step)) {
    chosen.insert(steps > most / sizes.step ? most : std::max(least, steps * sizes.step));
  }
  sizes.to_check.assign(chosen.begin(), chosen.end());
  return sizes;
}

std::optional<std::int64_t> most_rounds(const Plan& plan, std::int64_t chunk_bytes) {
  std::optional<std::int64_t> most;
  for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) {
    if (op.type == OpType::pipeline) most = std::max(most.value_or(0), rounds_of(op.loop, chunk_bytes));
  });
  return most;
}

}  // namespace chunkproof
