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
    : formula_(formula), sites_(sites), quotients_(quotients), share_(share), n_(formula.integer("n")) {
  for (const StepSite& site : sites.steps()) {
    most_variables_ = std::max(most_variables_, site.variables.size());
    most_levels_ = std::max(most_levels_, site.levels.size() - sites.blocks()[site.block].levels.size());
  }
}

z3::expr Terms::fresh(const std::string& name, z3::expr_vector* bound) {
  const std::string unique = fmt::format("{}_{}", name, ++made_);
  if (bound == nullptr) return formula_.integer(unique);
  bound->push_back(formula_.context().int_const(unique.c_str()));
  return bound->back();
}

Tuple Terms::fresh_tuple(const std::string& name, std::size_t size) {
  Tuple tuple;
  while (tuple.size() < size) tuple.push_back(fresh(name));
  return tuple;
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
  if (expression.op() == Op::quotient) return left / number(expression.number());
  if (expression.op() == Op::remainder) return z3::mod(left, number(expression.number()));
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
  return expression.op() == Op::min ? z3::ite(left < right, left, right) : z3::ite(left < right, right, left);
}

z3::expr Terms::holds(const Comparison& comparison, const Variables& left, const Variables& right) {
  const z3::expr one = value(comparison.left, left);
  const z3::expr other = value(comparison.right, right);
  if (comparison.relation == Comparison::Relation::equal) return one == other;
  if (comparison.relation == Comparison::Relation::unequal) return !(one == other);
  return comparison.relation == Comparison::Relation::less ? one < other : one <= other;
}

z3::expr Terms::holds(const Guard& guard, const Variables& variables) {
  std::vector<z3::expr> ways;
  std::vector<z3::expr> tests;
  for (const Comparison& comparison : guard) {
    if (comparison.follows_or) ways.push_back(formula_.all_of(std::exchange(tests, {})));
    tests.push_back(holds(comparison, variables, variables));
  }
  ways.push_back(formula_.all_of(tests));
  return formula_.any_of(ways);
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

z3::expr Terms::are_equal(const Tuple& one, const Tuple& other) {
  ensure(one.size() == other.size(), "tuples that are compared have one length");
  std::vector<z3::expr> parts;
  for (std::size_t index = 0; index < one.size(); ++index) parts.push_back(one[index] == other[index]);
  return formula_.all_of(parts);
}

z3::expr Terms::is_less(const Tuple& one, const Tuple& other) {
  ensure(one.size() == other.size(), "tuples that are compared have one length");
  std::vector<z3::expr> from_the_end{truth(false)};
  for (std::size_t index = one.size(); index-- > 0;) {
    if (z3::eq(one[index], other[index])) continue;
    from_the_end.push_back(one[index] < other[index] || (one[index] <= other[index] && from_the_end.back()));
  }
  return from_the_end.back();
}

Tuple Terms::identity(const Instance& step) {
  Tuple identity{number(static_cast<std::int64_t>(step.site->index))};
  identity.insert(identity.end(), step.variables.begin() + variable_r, step.variables.end());
  identity.resize(identity_size(), number(0));
  return identity;
}

Tuple Terms::place(const Instance& step) {
  const BlockSite& block = sites_.blocks()[step.site->block];
  Tuple place;
  std::size_t variable = block.variables.size();
  for (const Level& level : std::span(step.site->levels).subspan(block.levels.size())) {
    place.push_back(number(static_cast<std::int64_t>(level.position)));
    place.push_back(level.loop != nullptr ? step.variables[variable++] : number(0));
  }
  place.resize(place_size(), number(0));
  return place;
}

z3::expr Terms::precedes(const Instance& earlier, const Instance& later, bool or_is) {
  if (earlier.site->block != later.site->block) return truth(false);
  return same_block(earlier, later) &&
         (or_is ? !is_less(place(later), place(earlier)) : is_less(place(earlier), place(later)));
}

z3::expr Terms::names(const Instance& waiter, const Instance& awaited) {
  std::vector<z3::expr> ways;
  for (const Dependency& dependency : waiter.step().after) {
    if (dependency.name != awaited.step().name) continue;
    ensure(first_loop_variable + dependency.turns.size() == awaited.variables.size(),
           "a dependency gives each loop variable of its target");
    std::vector<z3::expr> facts;
    for (const auto& [from, to] : dependency.turns) {
      const z3::expr& turn = awaited.variables[first_loop_variable + facts.size()];
      const z3::expr first = value(from, waiter.variables);
      facts.push_back(to ? first <= turn && turn <= value(*to, waiter.variables) : turn == first);
    }
    ways.push_back(formula_.all_of(facts));
  }
  return formula_.any_of(ways);
}

z3::expr Terms::meets(const Instance& send, const Instance& receive, std::span<const MatchGuess> matches) {
  std::vector<z3::expr> ways;
  for (const MatchGuess& match : matches) {
    if (match.send != send.site->index || match.receive != receive.site->index) continue;
    std::vector<z3::expr> facts;
    for (const Comparison& comparison : match.when)
      facts.push_back(holds(comparison, send.variables, receive.variables));
    ways.push_back(formula_.all_of(facts));
  }
  if (ways.empty()) return truth(false);
  const FamilyBlock& sender = *sites_.blocks()[send.site->block].block;
  const FamilyBlock& receiver = *sites_.blocks()[receive.site->block].block;
  return value(*sender.send_peer, send.variables) == receive.rank() &&
         value(*receiver.receive_peer, receive.variables) == send.rank() &&
         value(sender.channel, send.variables) == value(receiver.channel, receive.variables) && formula_.any_of(ways);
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
