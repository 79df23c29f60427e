#include "formats/mscclpp/plan.hpp"

#include "support/text.hpp"

namespace chunkproof::mscclpp {

std::size_t Plan::op_count() const {
  std::size_t count = 0;
  for (const PlanGpu& gpu : gpus) {
    for (const PlanBlock& block : gpu.blocks) count += block.ops.size();
  }
  return count;
}

std::string Plan::path_of(StepRef ref) const {
  const std::vector<PlanOp>& ops = gpus[ref.rank.index()].blocks[ref.block.index()].ops;
  const std::int32_t outer = op(ref).is_in_loop ? op(ref).loop.header : ref.step;
  const std::string path =
      fmt::format("$.gpus[{}].threadblocks[{}].ops[{}]", ref.rank, ref.block,
                  std::ranges::count(ops.begin(), ops.begin() + outer, false, &PlanOp::is_in_loop));
  return op(ref).is_in_loop ? fmt::format("{}.ops[{}]", path, ref.step - outer - 1) : path;
}

}  // namespace chunkproof::mscclpp
