#include <algorithm>

#include "analysis/values.hpp"
#include "formats/msccl/callers.hpp"
#include "formats/msccl/instance.hpp"

namespace chunkproof::msccl {
namespace {

Rank best_of(const std::vector<std::int64_t>& scores) {
  return Rank(std::ranges::max_element(scores) - scores.begin());
}

void add_scores(Collective collective, const Layout& layout, const analysis::Values& values,
                std::vector<std::int64_t>& scores) {
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk) {
      for (const Term& term : values.flatten(values.final_value(layout.cell(rank, {Buffer::output, chunk})))) {
        const std::optional<InputChunk> input = layout.initial_content(term.source);
        const bool belongs = input && input->chunk == chunk;
        // A contribution counted too often still shows where the root was meant to be.
        const int weight = term.times == 1 ? 3 : 2;
        if (collective == Collective::reduce) {
          scores[rank.index()] += belongs ? weight : -1;
        } else if (belongs) {
          scores[input->rank.index()] += weight;
        }
      }
    }
  }
}

}  // namespace

Rank root_by_buffer_use(const Schedule& schedule, std::optional<Collective> collective) {
  if (collective != Collective::gather && collective != Collective::scatter) return Rank(0);
  const Buffer whole = collective == Collective::gather ? Buffer::output : Buffer::input;
  std::vector<std::int64_t> uses(schedule.gpus.size());
  for_each_step(schedule, [&](StepRef ref, const Step& step) {
    const Effects effects = step.effects();
    if ((effects.reads_src && step.src.buffer == whole) || (effects.writes_dst && step.dst.buffer == whole)) {
      uses[ref.rank.index()] += step.count;
    }
  });
  return best_of(uses);
}

Rank root_by_values(const Schedule& schedule, const ScheduleTask& task) {
  std::vector<std::int64_t> scores(schedule.gpus.size());
  for (const Layout& layout : task.layouts) {
    const EventGraph graph = lower(schedule, task.wiring, layout);
    add_scores(*task.collective, layout, analysis::Values(graph, Linearization(graph, graph.edges)), scores);
  }
  return best_of(scores);
}

}  // namespace chunkproof::msccl
