// No wait cycle. A finite set in which every event follows another member holds a cycle, and a cycle is such a set.
#include "encodings/formula.hpp"

namespace chunkproof::encodings {

Answer<Events> find_stuck_events(const CycleQuery& query, const SolverCall& call) {
  const LocalGraph& graph = query.graph;
  Formula formula(Formula::Logic::booleans, call);
  formula.comment("No wait cycle: unsat means that every event can happen.");
  formula.comment("stuckK: event K never happens. An event with just one predecessor shares that one's Boolean.");
  const auto shares_boolean = [&](std::uint32_t event) {
    return graph.ends[event + 1] - graph.ends[event] == 1 && graph.predecessors[graph.ends[event]] < event;
  };
  std::vector<z3::expr> stuck;
  std::vector<z3::expr> booleans;
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    if (!shares_boolean(event)) booleans.push_back(formula.boolean("stuck", event));
    stuck.push_back(shares_boolean(event) ? stuck[graph.predecessors[graph.ends[event]]] : booleans.back());
  }

  formula.comment("A stuck event has a stuck predecessor.");
  std::vector<z3::expr> clause;
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    if (shares_boolean(event)) continue;
    clause.assign(1, !stuck[event]);
    for (std::uint32_t edge = graph.ends[event]; edge < graph.ends[event + 1]; ++edge) {
      clause.push_back(stuck[graph.predecessors[edge]]);
    }
    formula.require(formula.any_of(clause));
  }
  formula.comment("Something is stuck.");
  formula.require(formula.any_of(booleans));
  return formula.solve([&] {
    const z3::model model = formula.model();
    std::vector<std::uint32_t> events;
    for (std::uint32_t event = 0; event < graph.size(); ++event) {
      if (model.eval(stuck[event], true).is_true()) events.push_back(event);
    }
    return events;
  });
}

}  // namespace chunkproof::encodings
