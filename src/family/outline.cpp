#include "family/outline.hpp"

#include <map>

#include "support/error.hpp"

namespace chunkproof::family {
namespace {

/// From each publishing step's place in the schedule to its place in the outline.
using Publishers = std::map<msccl::Wait, msccl::Wait>;

Work work_of(Rank rank, const msccl::Step& step, const Layout& layout) {
  const auto name = [&](Operand chunk) {
    return layout.contains(rank, chunk) ? layout.location(layout.cell(rank, chunk)).chunk : chunk;
  };
  Work work{step.type, step.lanes()};
  if (effects_of(step.type).reads_src) work.src = name(step.src);
  if (effects_of(step.type).writes_dst) work.dst = name(step.dst);
  return work;
}

BlockOutline outline_of(Rank rank, const msccl::Block& block, const Layout& layout, Publishers& publishers) {
  BlockOutline outline{.id = block.id, .channel = block.channel};
  std::set<msccl::Wait> waits;
  for (std::int32_t position = 0; position < std::ssize(block.steps); ++position) {
    const msccl::Step& step = block.steps[static_cast<std::size_t>(position)];
    if (step.wait) waits.insert(*step.wait);
    const bool ends_with_wait = position + 1 == std::ssize(block.steps) && !waits.empty();
    if (step.type == StepType::nop && !step.publishes && !ends_with_wait) continue;
    if (step.publishes) publishers[{block.id, position}] = {block.id, static_cast<std::int32_t>(outline.steps.size())};
    if (effects_of(step.type).sends) outline.peers.first = block.send_peer;
    if (effects_of(step.type).receives) outline.peers.second = block.receive_peer;
    outline.steps.push_back({work_of(rank, step, layout), std::exchange(waits, {}), position});
  }
  return outline;
}

void resolve_waits(StepOutline& step, const Publishers& publishers) {
  for (const msccl::Wait wait : std::exchange(step.waits, {})) {
    const auto end = publishers.lower_bound(wait);
    ensure(end != publishers.end() && end->first.block == wait.block, "a publishing step ends each wait");
    step.waits.insert(end->second);
  }
}

}  // namespace

std::vector<RankOutline> outlines(const msccl::Schedule& schedule, const Layout& layout) {
  std::vector<RankOutline> all;
  for (const msccl::Gpu& gpu : schedule.gpus) {
    Publishers publishers;
    RankOutline& outline = all.emplace_back();
    for (const msccl::Block& block : gpu.blocks) outline.push_back(outline_of(gpu.rank, block, layout, publishers));
    for (BlockOutline& block : outline) {
      for (StepOutline& step : block.steps) resolve_waits(step, publishers);
    }
  }
  return all;
}

}  // namespace chunkproof::family
