#include "equiv/figures.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/counters.hpp"
#include "formats/msccl/lowering.hpp"
#include "formats/msccl/task.hpp"
#include "formats/mscclpp/calls.hpp"

namespace chunkproof {
namespace {

std::size_t longest_chain(const EventGraph& graph, const Witness& run) {
  std::vector<std::size_t> steps_until(graph.events.size());
  for (const EventId event : run.order()) {
    const std::size_t own = graph.step(event).block == caller_block ? 0 : 1;
    steps_until[event.index()] = own;
    for (const Edge& edge : graph.edges.into(event)) {
      const std::size_t through =
          steps_until[edge.from.index()] + (graph[edge.from].origin == graph[event].origin ? 0 : own);
      steps_until[event.index()] = std::max(steps_until[event.index()], through);
    }
  }
  return steps_until.empty() ? 0 : std::ranges::max(steps_until);
}

std::optional<std::size_t> longest_chain(const Schedule& schedule, const CheckOptions& options) {
  Subject subject;
  Findings ignored;
  const std::optional<Task> task = prepare(schedule, options, subject, ignored);
  if (!task) return std::nullopt;
  const EventGraph graph = lower(schedule, task->wiring, task->layouts.front());
  const Witness run(graph, graph.edges);
  if (!run.is_complete()) return std::nullopt;
  return longest_chain(graph, run);
}

template <class Type, std::size_t Count>
void set_steps_by_type(const std::map<Type, std::size_t>& counts, const Names<Type, Count>& names, Figures& figures) {
  for (const auto& [type, count] : counts) figures.steps_by_type.emplace_back(names[type], count);
}

/// For one call of the smallest size.
void add_figures_of_a_run(const Plan& plan, const CheckOptions& options, Figures& figures) {
  Subject subject;
  Findings ignored;
  const std::optional<PlanTask> task = prepare(plan, options, subject, ignored);
  if (!task) return;
  const PlanCalls call(plan, *task, {task->sizes.first}, Deadline(options.timeout_seconds), ignored);
  if (call.can_run()) figures.longest_chain = longest_chain(with_matching_of(call.graph(), call.run()), call.run());
  const Execution& execution = call.execution();
  for (const Move& move : execution.moves) {
    if (!move.cell || move.operation == Operation::spoil ||
        execution.layout.location(*move.cell).rank == execution.turns[move.turn.index()].step.rank)
      continue;
    figures.sent_per_byte += execution.share(*move.cell) / figures.chunks_per_loop;
  }
}

}  // namespace

Figures figures_of(const Schedule& schedule, const CheckOptions& options) {
  Figures figures{.steps = schedule.step_count(),
                  .chunks_per_loop = schedule.chunks_per_loop,
                  .longest_chain = longest_chain(schedule, options)};
  std::set<Channel> channels;
  for (const Gpu& gpu : schedule.gpus) {
    figures.blocks += gpu.blocks.size();
    figures.scratch_chunks += static_cast<std::size_t>(gpu.scratch_chunks);
    for (const Block& block : gpu.blocks) {
      if (block.send_peer || block.receive_peer) channels.insert(block.channel);
    }
  }
  figures.channels = channels.size();
  double sent = 0;
  std::map<StepType, std::size_t> by_type;
  for_each_step(schedule, [&](StepRef /*ref*/, const Step& step) {
    ++by_type[step.type];
    if (step.wait) ++figures.dependencies;
    if (step.effects().sends) sent += step.count;
  });
  set_steps_by_type(by_type, step_type_names, figures);
  figures.sent_per_byte = sent / std::max(1, schedule.chunks_per_loop);
  return figures;
}

Figures figures_of(const Plan& plan, const CheckOptions& options) {
  Figures figures{.steps = plan.op_count(), .chunks_per_loop = plan.larger_buffer()};
  for (const PlanGpu& gpu : plan.gpus) {
    figures.blocks += gpu.blocks.size();
    figures.scratch_chunks += static_cast<std::size_t>(gpu.scratch_chunks);
  }
  std::map<OpType, std::size_t> by_type;
  for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) {
    if (op.type != OpType::unknown) ++by_type[op.type];
    for (const ChannelEnd& end : op.channels)
      figures.channels = std::max(figures.channels, static_cast<std::size_t>(end.ordinal) + 1);
  });
  set_steps_by_type(by_type, op_type_names, figures);
  for (const OpType type : {OpType::wait, OpType::rlxwait, OpType::sem_acquire, OpType::barrier})
    figures.dependencies += by_type[type];
  add_figures_of_a_run(plan, options, figures);
  return figures;
}

Figures figures_of(const Program& program, const CheckOptions& options) {
  return std::visit([&](const auto& held) { return figures_of(held, options); }, program);
}

}  // namespace chunkproof
