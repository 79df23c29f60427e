// No wait cycle. A finite set in which every event follows another member holds a cycle, and a cycle is such a set.
//
// The largest such set holds an event exactly if it holds one of its predecessors. So an event whose predecessors all
// share one Boolean can share it too, and one that only a single later event follows can be replaced there by its own
// predecessors. Neither makes or breaks a cycle, and together they leave about one Boolean for each step that waits.
#include <algorithm>
#include <numeric>

#include "encodings/formula.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings {
namespace {

/// For each event, the earliest that is stuck exactly when it is, as far as shared predecessors show.
Events equivalents_in(const LocalGraph& graph) {
  Events equivalent(graph.size());
  std::iota(equivalent.begin(), equivalent.end(), 0U);
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    const std::span<const std::uint32_t> before = graph.before(event);
    const auto is_like_first = [&](std::uint32_t other) {
      return other < event && equivalent[other] == equivalent[before.front()];
    };
    if (!before.empty() && std::ranges::all_of(before, is_like_first)) equivalent[event] = equivalent[before.front()];
  }
  return equivalent;
}

/// For each event that is its own equivalent, the one in whose clause its predecessors stand.
Events owners_in(const LocalGraph& graph, const Events& equivalent) {
  const std::uint32_t none = graph.size();
  Events owner(graph.size(), none);
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    if (equivalent[event] != event) continue;
    for (const std::uint32_t predecessor : graph.before(event)) {
      const std::uint32_t earlier = equivalent[predecessor];
      const bool is_only_successor = earlier < event && (owner[earlier] == none || owner[earlier] == event);
      owner[earlier] = is_only_successor ? event : earlier;
    }
  }
  for (std::uint32_t event = graph.size(); event-- > 0;)
    owner[event] = owner[event] == none ? event : owner[owner[event]];
  return owner;
}

}  // namespace

Answer<Events> find_stuck_events(const CycleQuery& query, const SolverCall& call) {
  const LocalGraph& graph = query.graph;
  const Events equivalent = equivalents_in(graph);
  const Events owner = owners_in(graph, equivalent);
  Formula formula(Formula::Logic::booleans, call, 0, call.contexts);
  formula.comment("No wait cycle: unsat means that every event can happen.");
  formula.comment("stuckK: event K never happens. Events that only pass a wait on have no Boolean of their own.");
  Events kept;
  Events position(graph.size());
  std::vector<z3::expr> stuck;
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    if (equivalent[event] != event || owner[event] != event) continue;
    position[event] = static_cast<std::uint32_t>(kept.size());
    kept.push_back(event);
    stuck.push_back(formula.boolean("stuck", event));
  }
  std::vector<Events> causes(kept.size());
  for (std::uint32_t event = 0; event < graph.size(); ++event) {
    if (equivalent[event] != event) continue;
    for (const std::uint32_t predecessor : graph.before(event)) {
      if (const std::uint32_t cause = equivalent[predecessor]; owner[cause] == cause)
        causes[position[owner[event]]].push_back(position[cause]);
    }
  }

  formula.comment("A stuck event has a stuck predecessor.");
  for (std::size_t index = 0; index < kept.size(); ++index) {
    make_set(causes[index]);
    std::vector<z3::expr> clause{!stuck[index]};
    for (const std::uint32_t cause : causes[index]) clause.push_back(stuck[cause]);
    formula.require(formula.any_of(clause));
  }
  formula.comment("Something is stuck.");
  formula.require(formula.any_of(stuck));
  return formula.solve([&] {
    const z3::model model = formula.model();
    std::erase_if(kept, [&](std::uint32_t event) { return !model.eval(stuck[position[event]], true).is_true(); });
    return kept;
  });
}

}  // namespace chunkproof::encodings
