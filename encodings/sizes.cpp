// Each term as itself. A quotient is a constant of its own between two bounds, which every solver takes as linear.
#include "encodings/sizes.hpp"

#include <map>

#include "encodings/formula.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings {

class SizeSolver::Encoding {
 public:
  Encoding(const Arithmetic& arithmetic, const std::vector<std::string>& names, const SolverCall& call)
      : formula(Formula::Logic::integers, call, 200'000'000), arithmetic_(arithmetic) {
    for (const std::string& name : names) unknowns.push_back(formula.integer(name));
  }

  z3::expr of(TermId term) {
    if (const auto made = made_.find(term); made != made_.end()) return made->second;
    return made_.emplace(term, translated(term)).first->second;
  }

  Formula formula;
  std::vector<z3::expr> unknowns;

 private:
  z3::expr translated(TermId term) {
    using enum Arithmetic::Operator;
    const Arithmetic::Node& node = arithmetic_[term];
    const auto operand = [&](std::size_t index) { return of(*node.operands.at(index)); };
    z3::expr constant = formula.context().int_val(node.constant);
    switch (node.what) {
      case number:
        return constant;
      case unknown:
        return unknowns.at(static_cast<std::size_t>(node.constant));
      case sum:
        return operand(0) + operand(1);
      case product:
        return constant * operand(0);
      case quotient: {
        z3::expr whole = formula.integer(fmt::format("quotient{}", term));
        formula.require(constant * whole <= operand(0) && operand(0) < constant * whole + constant);
        return whole;
      }
      case choice:
        return z3::ite(operand(0), operand(1), operand(2));
      case at_most:
        return operand(0) <= operand(1);
      case conjunction:
        return operand(0) && operand(1);
      case disjunction:
        return operand(0) || operand(1);
      case negation:
        break;
    }
    return !operand(0);
  }

  const Arithmetic& arithmetic_;
  std::map<TermId, z3::expr> made_;
};

SizeSolver::SizeSolver(const Arithmetic& arithmetic, const std::vector<std::string>& names, std::string_view question,
                       const SolverCall& call)
    : encoding_(std::make_unique<Encoding>(arithmetic, names, call)) {
  encoding_->formula.comment(question);
}

SizeSolver::~SizeSolver() = default;

void SizeSolver::require(const Condition& condition) {
  Formula& formula = encoding_->formula;
  formula.require(condition.is_constant() ? formula.context().bool_val(condition.holds())
                                          : encoding_->of(condition.truth.term));
}

Answer<std::vector<std::int64_t>> SizeSolver::solve() {
  return encoding_->formula.solve([&] {
    const z3::model model = encoding_->formula.model();
    const auto value_of = [&](const z3::expr& unknown) { return model.eval(unknown, true).get_numeral_int64(); };
    return transformed(encoding_->unknowns, value_of);
  });
}

}  // namespace chunkproof::encodings
