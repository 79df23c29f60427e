#include "formats/mscclpp/calls.hpp"

#include "analysis/counters.hpp"
#include "analysis/credits.hpp"
#include "formats/mscclpp/hangs.hpp"
#include "formats/mscclpp/lowering.hpp"

namespace chunkproof {

PlanCalls::PlanCalls(const Plan& plan, const PlanTask& task, const CallSizes& calls, const Deadline& deadline,
                     Findings& findings)
    : execution_(task.unroll(plan, calls, deadline)), narrator_(plan, execution_) {
  if (!check_bounds(plan, task, execution_, findings)) return;
  deadline.check();
  graph_ = lower(plan, execution_);
  if (!check_partners(narrator_, graph_, findings)) return;
  holds_ = holds_of(execution_);
  Witness run = run_with_counters(graph_, with_holds(graph_));
  deadline.check();
  if (!run.is_complete()) {
    findings.add(explain_stop(run));
    return;
  }
  settle_counters(graph_, run);
  run_ = std::move(run);
}

Precedence PlanCalls::with_holds(const EventGraph& graph) const {
  return with_arcs(graph.edges, holds_);
}

Finding PlanCalls::explain_stop(const Witness& run) const {
  return explain_hang(narrator_, graph_, with_holds(with_matching_of(graph_, run)), run);
}

}  // namespace chunkproof
