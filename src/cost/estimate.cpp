#include "cost/estimate.hpp"

#include <algorithm>

#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/instance.hpp"
#include "formats/msccl/narrator.hpp"

namespace chunkproof::cost {
namespace {

/// "rrcs i[3] -> o[3]".
StepLabel label_of(const msccl::Step& step) {
  const Effects effects = step.effects();
  std::string name(step_type_names[step.type]);
  if (effects.reads_src) name += " " + operand_text(step.src, step.count);
  if (effects.writes_dst) name += " -> " + operand_text(step.dst, step.count);
  return {name, step.position.line};
}

}  // namespace

Estimator::Estimator(const msccl::Schedule& schedule, const Topology& topology, CheckOptions options)
    : schedule_(schedule), options_(std::move(options)) {
  std::optional<msccl::ScheduleTask> task = prepare(schedule, options_, subject_, findings_);
  if (!task) return;
  topology_ = topology.with_ranks(schedule.ranks);
  goal_ = {.collective = task->collective, .root = task->root};
  // Placement changes which cells are the same, and no cost.
  layout_ = std::move(task->layouts.front());
  graph_ = lower(schedule, task->wiring, *layout_);
  workload_ = workload_of(graph_, *layout_, msccl::ScheduleNarrator(schedule, *layout_), topology_, schedule.protocol,
                          findings_);
}

std::optional<Cost> Estimator::cost(std::uint64_t bytes, Detail detail) const {
  if (!can_run()) return std::nullopt;
  const GraphCall call{
      .cell_bytes = static_cast<double>(std::max<std::uint64_t>(bytes, 1)) / schedule_.chunks_per_loop,
      .tile_bytes = static_cast<double>(msccl::tile_bytes(schedule_.protocol, options_.runtime)),
      .fifos = {slots_for(schedule_, options_), msccl::Splitting(schedule_, options_.runtime).split_at(bytes)},
      .label = [this](StepRef ref) { return label_of(schedule_.step(ref)); }};
  std::optional<Cost> cost = cost_of(graph_, *workload_, call, detail);
  if (!cost) return std::nullopt;
  cost->bytes = bytes;
  const std::int32_t chunks =
      std::max(layout_->size(goal_.root, Buffer::input), layout_->size(goal_.root, Buffer::output));
  add_yardsticks(*cost, {goal_.collective, goal_.root, chunks * call.cell_bytes}, topology_);
  return cost;
}

Finding Estimator::explain_hang(std::uint64_t bytes) const {
  CheckOptions up_to_it = options_;
  up_to_it.max_bytes = std::max<std::uint64_t>(bytes, 1);
  return first_hang(schedule_, *layout_, graph_, Linearization(graph_, graph_.edges), up_to_it);
}

}  // namespace chunkproof::cost
