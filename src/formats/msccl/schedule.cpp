#include "formats/msccl/schedule.hpp"

namespace chunkproof {

bool Schedule::has(StepRef ref) const {
  return ref.rank.index() < gpus.size() && ref.block.index() < gpus[ref.rank.index()].blocks.size() &&
         static_cast<std::size_t>(ref.step) < block(ref).steps.size();
}

std::size_t Schedule::step_count() const {
  std::size_t count = 0;
  for (const Gpu& gpu : gpus) {
    for (const Block& block : gpu.blocks) count += block.steps.size();
  }
  return count;
}

std::string operand_text(Operand operand, std::int32_t count) {
  if (count <= 1) return fmt::format("{}[{}]", buffer_names[operand.buffer], operand.offset);
  return fmt::format("{}[{}..{}]", buffer_names[operand.buffer], operand.offset,
                     std::int64_t{operand.offset} + count - 1);
}

std::string step_text(StepRef ref) {
  return fmt::format("rank {} block {} step {}", ref.rank, ref.block, ref.step);
}

}  // namespace chunkproof
