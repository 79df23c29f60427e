#include "formats/msccl/instance.hpp"

#include "analysis/credits.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/lowering.hpp"

namespace chunkproof::msccl {

std::optional<Case> ScheduleInstance::lower(const Deadline& deadline, Findings& findings) const {
  EventGraph graph = msccl::lower(schedule_, task_.wiring, layout_);
  deadline.check();
  Linearization run(graph, graph.edges);
  std::vector<Arc> holds = analysis::credit_arcs(graph, fifos_);
  Case lowered{this, std::move(graph), std::move(holds), std::move(run)};
  if (!lowered.holds.empty()) lowered.held_run.emplace(lowered.graph, with_arcs(lowered.graph.edges, lowered.holds));
  if (!lowered.run_with_holds().is_complete())
    findings.add(first_hang(schedule_, layout_, lowered.graph, lowered.run, options_));
  return lowered;
}

Fifos fifos_of_largest_call(const Schedule& schedule, const CheckOptions& options) {
  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  return {slots_for(schedule, options), Splitting(schedule, options.runtime).split_at(range.most)};
}

}  // namespace chunkproof::msccl
