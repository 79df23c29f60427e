#include "encodings/family/terms.hpp"

namespace chunkproof::encodings::family {
namespace {

using Op = Expression::Op;

/// Whether the ranks divide the output or the input, of which each then has one share.
bool gathers(Collective collective) {
  return collective == Collective::allgather || collective == Collective::gather;
}
bool scatters(Collective collective) {
  return collective == Collective::reducescatter || collective == Collective::scatter;
}

}  // namespace

Terms::Terms(Formula& formula, const Sites& sites, const QuotientTable& quotients, std::int64_t share)
    : formula_(formula), sites_(sites), quotients_(quotients), share_(share), n_(formula.integer("n")) {}

z3::expr Terms::fresh(const std::string& name, z3::expr_vector* bound) {
  const std::string unique = fmt::format("{}_{}", name, ++made_);
  if (bound == nullptr) return formula_.integer(unique);
  bound->push_back(formula_.context().int_const(unique.c_str()));
  return bound->back();
}

Variables Terms::variables(const Site& site, Variables known, z3::expr_vector* bound) {
  while (known.size() < site.variables.size()) known.push_back(fresh(site.variables[known.size()], bound));
  return known;
}

Instance Terms::in_block_of(const Instance& other, const StepSite& site, z3::expr_vector* bound) {
  const auto shared = std::ssize(sites_.blocks()[site.block].variables);
  return {&site, variables(site, {other.variables.begin(), other.variables.begin() + shared}, bound)};
}

z3::expr Terms::none(const z3::expr_vector& bound, const z3::expr& claim) {
  if (bound.empty()) return !claim;
  // With z3::forall's weight of 0, the script would carry an attribute that only Z3 knows.
  constexpr unsigned default_weight = 1;
  const z3::array<Z3_app> variables(bound);
  return {claim.ctx(),
          Z3_mk_forall_const(claim.ctx(), default_weight, variables.size(), variables.ptr(), 0, nullptr, !claim)};
}

z3::expr Terms::value(const Expression& expression, const Variables& variables) {
  if (expression.op() == Op::constant) return number(expression.number());
  if (expression.op() == Op::variable) return variables[static_cast<std::size_t>(expression.number())];
  const z3::expr left = value(expression.operands().front(), variables);
  if (expression.op() == Op::scale) return number(expression.number()) * left;
  if (expression.op() == Op::modulo) {
    const auto bounded = quotients_.find(expression.identity());
    ensure(bounded != quotients_.end(), "each % n has a proved bound before it is used");
    const auto less = [&](std::int64_t quotient) { return quotient == 0 ? left : left - number(quotient) * n_; };
    z3::expr remainder = less(bounded->second.most);
    for (std::int64_t quotient = bounded->second.most - 1; quotient >= bounded->second.least; --quotient) {
      remainder = z3::ite(less(quotient) < n_, less(quotient), remainder);
    }
    return remainder;
  }
  const z3::expr right = value(expression.operands().back(), variables);
  if (expression.op() == Op::add) return left + right;
  if (expression.op() == Op::subtract) return left - right;
  return expression.op() == Op::min ? smaller(left, right) : larger(left, right);
}

z3::expr Terms::holds(const std::vector<Comparison>& guard, const Variables& variables) {
  std::vector<z3::expr> tests;
  for (const Comparison& comparison : guard) {
    const z3::expr left = value(comparison.left, variables);
    const z3::expr right = value(comparison.right, variables);
    const std::array by_relation{left == right, !(left == right), left < right, left <= right};
    tests.push_back(by_relation[static_cast<std::size_t>(comparison.relation)]);
  }
  return formula_.all_of(tests);
}

z3::expr Terms::in_loop(const Loop& loop, const Variables& variables, std::size_t variable) {
  return value(loop.from, variables) <= variables[variable] && variables[variable] <= value(loop.to, variables);
}

z3::expr Terms::exists(std::span<const Level> levels, const Variables& variables) {
  std::vector<z3::expr> facts{within(variables[variable_r], n_)};
  std::size_t next_variable = first_loop_variable;
  for (const Level& level : levels) {
    if (level.loop != nullptr) facts.push_back(in_loop(*level.loop, variables, next_variable++));
    if (!level.guard->empty()) facts.push_back(holds(*level.guard, variables));
  }
  return formula_.all_of(facts);
}

z3::expr Terms::same_block(const Instance& one, const Instance& other) {
  if (one.site->block != other.site->block) return truth(false);
  std::vector<z3::expr> equal;
  for (std::size_t index = variable_r; index < sites_.blocks()[one.site->block].variables.size(); ++index) {
    equal.push_back(one.variables[index] == other.variables[index]);
  }
  return formula_.all_of(equal);
}

z3::expr Terms::precedes(const Instance& earlier, const Instance& later, bool or_is) {
  if (earlier.site->block != later.site->block) return truth(false);
  const BlockSite& block = sites_.blocks()[earlier.site->block];
  std::vector<z3::expr> ways;
  z3::expr tied = truth(true);
  std::size_t variable = block.variables.size();
  bool wins_tie = or_is;
  for (std::size_t depth = block.levels.size(); depth < earlier.site->levels.size(); ++depth) {
    const Level& level = earlier.site->levels[depth];
    if (level.position != later.site->levels[depth].position) {
      wins_tie = level.position < later.site->levels[depth].position;
      break;
    }
    if (level.loop == nullptr) continue;
    ways.push_back(tied && earlier.variables[variable] < later.variables[variable]);
    tied = tied && earlier.variables[variable] == later.variables[variable];
    ++variable;
  }
  if (wins_tie) ways.push_back(tied);
  return same_block(earlier, later) && formula_.any_of(ways);
}

std::vector<Instance> Terms::awaited_by(const Instance& waiter) {
  std::vector<Instance> awaited;
  for (const Dependency& dependency : waiter.step().after) {
    Variables variables{n_, waiter.rank()};
    for (const Expression& turn : dependency.turns) variables.push_back(value(turn, waiter.variables));
    for (const StepSite& site : sites_.steps()) {
      if (site.step->name != dependency.name) continue;
      ensure(site.variables.size() == variables.size(), "a dependency gives each loop variable of its target");
      awaited.push_back({&site, variables});
    }
  }
  return awaited;
}

z3::expr Terms::size(Buffer buffer, const z3::expr& rank) {
  const Collective collective = family().collective;
  if (buffer == Buffer::scratch) return value(family().scratch);
  if (!gathers(collective) && !scatters(collective)) return value(family().chunks);
  if (gathers(collective) == (buffer == Buffer::input)) return number(share_);
  const z3::expr whole = number(share_) * n_;
  return has_root(collective) ? z3::ite(rank == value(family().root), whole, number(0)) : whole;
}

Buffer Terms::storage_of(Buffer buffer) const {
  if (family().placement == Placement::out_of_place || buffer == Buffer::scratch) return buffer;
  return gathers(family().collective) ? Buffer::output : Buffer::input;
}

Cell Terms::cell(Buffer buffer, const z3::expr& index, const z3::expr& rank) {
  const bool is_a_share =
      storage_of(buffer) != buffer && (gathers(family().collective) || scatters(family().collective));
  return {storage_of(buffer), is_a_share ? number(share_) * rank + index : index};
}

}  // namespace chunkproof::encodings::family
