#include "formats/mscclpp/instance.hpp"

#include <algorithm>

#include "analysis/counter_run.hpp"
#include "analysis/counters.hpp"
#include "formats/mscclpp/addresses.hpp"
#include "formats/mscclpp/hangs.hpp"
#include "formats/mscclpp/lowering.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::mscclpp {

PlanInstance::PlanInstance(const Plan& plan, const PlanTask& task, const CallSizes& calls, Launching launching)
    : PlanInstance(plan, task, unroll(Addressing(plan, task.flows, task.buffers, task.placement, calls, launching))) {
  confirm_addresses(plan, execution_);
}

std::optional<Case> PlanInstance::lower(Findings* findings) const {
  if (findings != nullptr) check_bounds(plan_, task_, execution_, *findings);
  if (!execution_.faults.empty()) return std::nullopt;
  check_time();
  EventGraph graph = mscclpp::lower(plan_, execution_);
  if (findings != nullptr ? !check_partners(narrator_, graph, *findings)
                          : std::ranges::any_of(graph.counters, &Counter::is_unbalanced))
    return std::nullopt;

  std::vector<Arc> holds = holds_of(execution_);
  Linearization run = analysis::run_with_counters(graph, with_arcs(graph.edges, holds));
  check_time();
  if (!run.is_complete()) {
    if (findings != nullptr) findings->add(explain_stop(graph, holds, run));
    return std::nullopt;
  }
  Chains chains = analysis::settle_counters(graph, run);
  return Case{this, std::move(graph), std::move(holds), std::move(run), std::nullopt, std::move(chains)};
}

Finding PlanInstance::explain_hang(const Case& lowered, std::span<const EventId> beginning) const {
  const Linearization run =
      analysis::run_with_counters(lowered.graph, with_arcs(lowered.graph.edges, lowered.holds), beginning);
  return run.is_complete() ? explain_missed_release(narrator_, lowered.graph, beginning)
                           : explain_stop(lowered.graph, lowered.holds, run);
}

Finding PlanInstance::explain_stop(const EventGraph& graph, const std::vector<Arc>& holds,
                                   const Linearization& run) const {
  return mscclpp::explain_hang(narrator_, graph, with_arcs(analysis::with_matching_of(graph, run).edges, holds), run);
}

}  // namespace chunkproof::mscclpp
