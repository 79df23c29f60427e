// No race. In a graph without cycles, the sets that are closed under happens-before are exactly the moments of runs.
#include "encodings/formula.hpp"

namespace chunkproof::encodings {

Answer<std::monostate> find_unordered_pair(const RaceQuery& query, const SolverCall& call) {
  const LocalGraph& graph = query.graph;
  Formula formula(Formula::Logic::booleans, call, 0, call.contexts);
  formula.comment("No race: unsat means that each conflicting pair has one order in every run.");
  formula.comment("doneK: event K has happened at some moment.");
  const std::vector<z3::expr> done = formula.booleans("done", graph.size());

  formula.comment("An event is done only if its predecessors are.");
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    for (const std::uint32_t predecessor : graph.before(event)) formula.require(!done[event] || done[predecessor]);
  }
  formula.comment("Some pair has the later access done and the earlier one not.");
  std::vector<z3::expr> reversed;
  reversed.reserve(query.pairs.size());
  for (const auto& [earlier, later] : query.pairs) reversed.push_back(done[later] && !done[earlier]);
  formula.require(formula.any_of(reversed));
  return {formula.check()};
}

}  // namespace chunkproof::encodings
