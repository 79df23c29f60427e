// Exact contributions. Two sums of integer unknowns agree for all values exactly when they are the same multiset.
#include "encodings/formula.hpp"

namespace chunkproof {

bool sum_can_differ(const SumQuery& query, const SolverCall& call) {
  Formula formula(Formula::Logic::integers, call);
  formula.comment("Exact contributions: unsat means that an output holds just what it must.");
  formula.comment("xK: an input chunk, or a chunk of undefined memory.");
  std::vector<z3::expr> values = formula.integers("x", query.unknowns);
  for (const auto& [left, right] : query.additions) values.push_back(values[left] + values[right]);

  formula.comment("What the schedule adds up differs from the specified sum.");
  formula.require(!(values[query.found] == formula.sum_of(query.expected, values)));
  return formula.is_satisfiable();
}

}  // namespace chunkproof
