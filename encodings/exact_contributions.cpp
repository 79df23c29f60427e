// Exact contributions. Two sums of integer unknowns agree for all values exactly when they are the same multiset.
#include "encodings/formula.hpp"

namespace chunkproof::encodings {

Answer<std::monostate> find_other_sum(const SumQuery& query, const SolverCall& call) {
  Formula formula(Formula::Logic::integers, call, 0, call.contexts);
  formula.comment("Exact contributions: unsat means that an output holds just what it must.");
  formula.comment("xK: an input chunk, or a chunk of undefined memory.");
  std::vector<z3::expr> values = formula.integers("x", query.unknowns);
  std::vector<int> uses(query.unknowns + query.additions.size());
  for (const auto& [left, right] : query.additions) {
    ++uses[left];
    ++uses[right];
  }
  for (const auto& [left, right] : query.additions) {
    const z3::expr sum = values[left] + values[right];
    // A sum that is used twice gets a name, since some solvers would expand it each time.
    const bool is_shared = uses[values.size()] > 1;
    values.push_back(is_shared ? formula.integer("sum" + std::to_string(values.size())) : sum);
    if (is_shared) formula.require(values.back() == sum);
  }

  formula.comment("What the schedule adds up differs from the specified sum.");
  formula.require(!(values[query.found] == formula.sum_of(query.expected, values)));
  return {formula.check()};
}

}  // namespace chunkproof::encodings
