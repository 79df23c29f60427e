#include "equiv/figures.hpp"

#include <algorithm>
#include <set>

#include "events/lower_schedule.hpp"
#include "events/witness.hpp"
#include "verify/task.hpp"

namespace chunkproof {
namespace {

std::optional<std::size_t> longest_chain(const Schedule& schedule, const CheckOptions& options) {
  Subject subject;
  Findings ignored;
  const std::optional<Task> task = prepare(schedule, options, subject, ignored);
  if (!task) return std::nullopt;
  const EventGraph graph = lower(schedule, task->wiring, task->layouts.front());
  const Witness run(graph, graph.edges);
  if (!run.is_complete()) return std::nullopt;
  std::vector<std::size_t> steps_until(graph.events.size(), 1);
  for (const EventId event : run.order()) {
    for (const Edge& edge : graph.edges.into(event)) {
      const std::size_t through =
          steps_until[edge.from.index()] + (graph[edge.from].origin == graph[event].origin ? 0 : 1);
      steps_until[event.index()] = std::max(steps_until[event.index()], through);
    }
  }
  return steps_until.empty() ? 0 : std::ranges::max(steps_until);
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
  for_each_step(schedule, [&](StepRef /*ref*/, const Step& step) {
    ++figures.steps_by_type[static_cast<std::size_t>(step.type)];
    if (step.wait) ++figures.dependencies;
    if (step.effects().sends) sent += step.count;
  });
  figures.sent_per_byte = sent / std::max(1, schedule.chunks_per_loop);
  return figures;
}

}  // namespace chunkproof
