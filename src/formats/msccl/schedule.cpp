#include "formats/msccl/schedule.hpp"

#include "support/lists.hpp"

namespace chunkproof::msccl {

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

ShownStep shown(const Schedule& schedule, StepRef ref, std::string text) {
  const Step& step = schedule.step(ref);
  return {
      .ref = ref, .line = step.position.line, .type = std::string(step_type_names[step.type]), .text = std::move(text)};
}

std::vector<BufferSizes> buffer_sizes(const Schedule& schedule, std::optional<Collective> collective, Rank root) {
  std::int64_t all_chunks = schedule.chunks_per_loop;
  // A runtime counts one rank's share of a gather or scatter; compilers, which call them custom, count all shares.
  if (has_one_root_buffer(collective) && collective_named(schedule.collective) == collective)
    all_chunks *= schedule.ranks;
  refuse_if_too_many(all_chunks, schedule.position.line);
  return core::buffer_sizes(schedule.ranks, static_cast<std::int32_t>(all_chunks), collective, root);
}

Layout layout_of(const Schedule& schedule, const std::vector<BufferSizes>& sizes, Placement placement) {
  return {sizes, transformed(schedule.gpus, &Gpu::scratch_chunks), placement, schedule.position.line};
}

}  // namespace chunkproof::msccl
