// Back-to-back calls of a plan, as a graph for the obligations.
#pragma once

#include <optional>

#include "core/findings.hpp"
#include "formats/mscclpp/narrator.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof {

class PlanCalls {
 public:
  /// Reports what keeps the plan from running: operands out of bounds, missing partners, and a hang in the first run
  /// that it tries. Throws Undecided.
  PlanCalls(const Plan& plan, const PlanTask& task, const CallSizes& calls, const Deadline& deadline,
            Findings& findings);
  PlanCalls(const PlanCalls&) = delete;
  PlanCalls& operator=(const PlanCalls&) = delete;

  const Execution& execution() const { return execution_; }
  const PlanNarrator& narrator() const { return narrator_; }

  /// The rest needs this.
  bool can_run() const { return run_.has_value(); }
  /// With only the counters whose matching is not fixed.
  const EventGraph& graph() const { return graph_; }
  const Witness& run() const { return *run_; }
  /// The edges of `graph`, this one or one of its matchings, and all else that can keep an event waiting.
  Precedence with_holds(const EventGraph& graph) const;
  /// For a run of the graph that stops early.
  Finding explain_stop(const Witness& run) const;

 private:
  Execution execution_;
  PlanNarrator narrator_;
  EventGraph graph_;
  std::vector<Arc> holds_;
  std::optional<Witness> run_;
};

}  // namespace chunkproof
