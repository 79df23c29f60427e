// A Boolean for each edit and a clause for each fault. A cardinality bound is lowered until it cannot be met.
#include <numeric>

#include "encodings/formula.hpp"
#include "encodings/solver.hpp"

namespace chunkproof::encodings {

std::vector<std::uint32_t> fewest_edits(std::uint32_t edits, const std::vector<std::vector<std::uint32_t>>& menders) {
  const SolverCall call;
  Formula formula(Formula::Logic::booleans, call, 2'000'000);
  const std::vector<z3::expr> is_made = formula.booleans("edit", edits);
  for (const std::vector<std::uint32_t>& choices : menders) {
    std::vector<z3::expr> clause;
    clause.reserve(choices.size());
    for (const std::uint32_t edit : choices) clause.push_back(is_made[edit]);
    formula.require(formula.any_of(clause));
  }

  z3::expr_vector all(formula.context());
  for (const z3::expr& edit : is_made) all.push_back(edit);
  std::vector<std::uint32_t> best(edits);
  std::iota(best.begin(), best.end(), 0);
  while (best.size() > 1) {
    formula.require(z3::atmost(all, static_cast<unsigned>(best.size() - 1)));
    if (formula.check() != Status::sat) break;
    const z3::model model = formula.model();
    best.clear();
    for (std::uint32_t edit = 0; edit < edits; ++edit) {
      if (model.eval(is_made[edit], true).is_true()) best.push_back(edit);
    }
  }
  return best;
}

}  // namespace chunkproof::encodings
