#include "encodings/family/terms.hpp"

#include <numeric>

#include "encodings/family/powers.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings::family {
namespace {

z3::expr for_none(const z3::expr_vector& bound, const z3::expr& claim) {
  if (bound.empty()) return !claim;
  // With z3::forall's weight of 0, the script would carry an attribute that only Z3 knows.
  constexpr unsigned default_weight = 1;
  const z3::array<Z3_app> variables(bound);
  return {claim.ctx(),
          Z3_mk_forall_const(claim.ctx(), default_weight, variables.size(), variables.ptr(), 0, nullptr, !claim)};
}

}  // namespace

Tuple rank_in(const Site& site, const Variables& variables) {
  Tuple rank;
  for (std::size_t index = variable_r; index < site.first_loop; index += variables_per_dimension)
    rank.push_back(variables[index]);
  return rank;
}

std::size_t Cases::pick(std::size_t alternatives) {
  if (next_ == choices_.size()) choices_.push_back({0, alternatives});
  ensure(choices_[next_].alternatives == alternatives, "each case of a query has the same disjunctions");
  return choices_[next_++].picked;
}

bool Cases::advance() {
  next_ = 0;
  while (!choices_.empty() && ++choices_.back().picked == choices_.back().alternatives) choices_.pop_back();
  return !choices_.empty();
}

Terms::Terms(Formula& formula, const Sites& sites, const QuotientTable& quotients, std::int64_t share, Cases& cases,
             bool by_witnesses)
    : formula_(formula),
      sites_(sites),
      top_(sites.top()),
      quotients_(quotients),
      share_(share),
      cases_(cases),
      by_witnesses_(by_witnesses) {
  for (const Dimension& dimension : family().dimensions)
    ranks_.push_back(family().dimensions.size() == 1 ? formula.integer("n") : fresh(dimension.size));
  for (const StepSite& site : sites.steps()) {
    most_variables_ = std::max(most_variables_, site.variables.size());
    most_levels_ = std::max(most_levels_, site.levels.size() - sites.block_of(site).levels.size());
  }
}

z3::expr Terms::level() {
  return std::accumulate(ranks_.begin() + 1, ranks_.end(), ranks_.front());
}

z3::expr Terms::within(const Tuple& index, const Tuple& extents) {
  ensure(index.size() == extents.size(), "an index has a coordinate for each extent");
  std::vector<z3::expr> facts;
  facts.reserve(index.size());
  for (std::size_t part = 0; part < index.size(); ++part)
    facts.push_back(index[part] >= 0 && index[part] < extents[part]);
  return formula_.all_of(facts);
}

Variables Terms::variables_of(const Tuple& rank) const {
  Variables variables;
  for (std::size_t part = 0; part < ranks_.size(); ++part)
    variables.insert(variables.end(), {ranks_[part], rank.at(part)});
  return variables;
}

Tuple Terms::tuple(const Expression& expression, const Variables& variables) {
  return transformed(expression.coordinates(), [&](const Expression& part) { return value(part, variables); });
}

z3::expr Terms::fresh(const std::string& name, z3::expr_vector* bound) {
  // No name in a family, and no other constant of a query, has a dollar sign.
  const std::string unique = fmt::format("{}${}", name, ++made_);
  if (bound == nullptr) return formula_.integer(unique);
  bound->push_back(formula_.context().int_const(unique.c_str()));
  return bound->back();
}

Tuple Terms::fresh_tuple(const std::string& name, std::size_t size, z3::expr_vector* bound) {
  Tuple tuple;
  while (tuple.size() < size) tuple.push_back(fresh(name, bound));
  return tuple;
}

Variables Terms::variables(const Site& site, Variables known, z3::expr_vector* bound) {
  while (known.size() < site.variables.size()) known.push_back(fresh(site.variables[known.size()], bound));
  return known;
}

Instance Terms::in_block_of(const Instance& other, const StepSite& site, z3::expr_vector* bound) {
  const auto shared = std::ssize(sites_.block_of(site).variables);
  return {&site, variables(site, {other.variables.begin(), other.variables.begin() + shared}, bound)};
}

z3::expr Terms::none(const z3::expr_vector& bound, const z3::expr& claim) {
  if (bound.empty() || !by_witnesses_) return for_none(bound, claim);
  const auto is_denial = [](const z3::expr& part) {
    return part.is_bool() && part.is_const() && !part.is_true() && !part.is_false();
  };
  ensure(std::ranges::none_of(parts_of(claim), is_denial), "no denial stands inside another");
  return denials_.emplace_back(Denial{formula_.boolean("none_", denials_.size()), bound, claim}).holds;
}

z3::expr Terms::one_of(std::span<const z3::expr> alternatives) {
  if (alternatives.empty() || !by_witnesses_) return formula_.any_of(alternatives);
  return alternatives[cases_.pick(alternatives.size())];
}

Decision Terms::decide(std::span<const z3::expr> facts, std::int64_t small) {
  if (by_witnesses_) return decide_by_witnesses(formula_, formula_.all_of(facts), denials_, level(), small);
  for (const z3::expr& fact : facts) formula_.require(fact);
  const Status status = formula_.check();
  if (status != Status::sat) return {status};
  return {status, [model = formula_.model()](const z3::expr& term) { return model.eval(term, true); }};
}

z3::expr Terms::value(const Expression& expression, const Variables& variables) {
  using Op = Expression::Op;
  ensure(expression.op() != Op::shape && expression.op() != Op::cell, "a tuple is taken apart");
  if (expression.op() == Op::constant) return number(expression.number());
  if (expression.op() == Op::variable) return variables[static_cast<std::size_t>(expression.number())];
  const z3::expr left = value(expression.operands().front(), variables);
  if (expression.op() == Op::scale) return number(expression.number()) * left;
  if (expression.op() == Op::quotient) return left / number(expression.number());
  if (expression.op() == Op::remainder) return z3::mod(left, number(expression.number()));
  if (expression.op() == Op::modulo) {
    const auto bounded = quotients_.find(expression.identity());
    ensure(bounded != quotients_.end(), "each % n has a proved bound before it is used");
    const z3::expr& n = variables[static_cast<std::size_t>(expression.number())];
    const auto less = [&](std::int64_t quotient) { return quotient == 0 ? left : left - number(quotient) * n; };
    z3::expr remainder = less(bounded->second.most);
    for (std::int64_t quotient = bounded->second.most - 1; quotient >= bounded->second.least; --quotient) {
      remainder = z3::ite(less(quotient) < n, less(quotient), remainder);
    }
    return remainder;
  }
  const z3::expr right = value(expression.operands().back(), variables);
  if (expression.op() == Op::add) return left + right;
  if (expression.op() == Op::subtract) return left - right;
  if (expression.op() == Op::min) return z3::ite(left < right, left, right);
  if (expression.op() == Op::max) return z3::ite(left < right, right, left);
  ensure(by_witnesses_, "a query with powers of two gets their laws");
  if (expression.op() == Op::power) return power(left);
  if (expression.op() == Op::log2) return logarithm(left);
  if (expression.op() == Op::low_bits) return left - rounded_down(left, right);
  return expression.op() == Op::flip ? flipped(left, right) : exclusive_or(left, right);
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
  std::vector<z3::expr> facts{within(rank_in(top_, variables), ranks_)};
  std::size_t next_variable = top_.first_loop;
  for (const Level& level : levels) {
    if (level.loop != nullptr) facts.push_back(in_loop(*level.loop, variables, next_variable++));
    if (!level.guard->empty()) facts.push_back(holds(*level.guard, variables));
  }
  return formula_.all_of(facts);
}

z3::expr Terms::are_equal(const Tuple& one, const Tuple& other) {
  ensure(one.size() == other.size(), "tuples that are compared have one length");
  std::vector<z3::expr> parts;
  parts.reserve(one.size());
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
  const BlockSite& block = sites_.block_of(*step.site);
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
  const auto block = [&](const Instance& step) {
    const auto first = step.variables.begin();
    return Tuple(first + variable_r, first + std::ssize(sites_.block_of(*step.site).variables));
  };
  return are_equal(block(earlier), block(later)) &&
         (or_is ? !is_less(place(later), place(earlier)) : is_less(place(earlier), place(later)));
}

z3::expr Terms::lane(const Instance& step) {
  return step.site->has_lanes() ? step.variables.back() : number(0);
}

z3::expr Terms::are_other_lanes(const Instance& one, const Instance& other) {
  if (one.site != other.site || !one.site->has_lanes()) return truth(false);
  return are_equal({one.variables.begin(), one.variables.end() - 1},
                   {other.variables.begin(), other.variables.end() - 1}) &&
         !(lane(one) == lane(other));
}

z3::expr Terms::names(const Instance& waiter, const Instance& awaited) {
  std::vector<z3::expr> ways;
  for (const Dependency& dependency : waiter.step().after) {
    if (dependency.name != awaited.step().name) continue;
    ensure(top_.first_loop + dependency.turns.size() + (awaited.site->has_lanes() ? 1 : 0) == awaited.variables.size(),
           "a dependency gives each loop variable of its target");
    std::vector<z3::expr> facts;
    for (const auto& [from, to] : dependency.turns) {
      const z3::expr& turn = awaited.variables[top_.first_loop + facts.size()];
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
    const auto is_met = [&](const Comparison& test) { return holds(test, send.variables, receive.variables); };
    ways.push_back(formula_.all_of(transformed(match.when, is_met)));
  }
  if (ways.empty()) return truth(false);
  const FamilyBlock& sender = *sites_.block_of(*send.site).block;
  const FamilyBlock& receiver = *sites_.block_of(*receive.site).block;
  return are_equal(tuple(*sender.send_peer, send.variables), receive.rank()) &&
         are_equal(tuple(*receiver.receive_peer, receive.variables), send.rank()) &&
         value(sender.channel, send.variables) == value(receiver.channel, receive.variables) && formula_.any_of(ways);
}

Tuple Terms::in_whole(const Tuple& rank, const z3::expr& chunk) {
  Tuple index(rank.begin(), rank.end() - 1);
  index.push_back(number(share_) * rank.back() + chunk);
  return index;
}

Tuple Terms::size(Buffer buffer, const Tuple& rank) {
  const Collective collective = family().collective;
  if (buffer == Buffer::scratch) return tuple(family().scratch);
  if (!gathers(collective) && !scatters(collective)) return tuple(family().chunks);
  if (is_share(collective, buffer)) return {number(share_)};
  Tuple extents(ranks_.begin(), ranks_.end() - 1);
  const z3::expr whole = number(share_) * ranks_.back();
  extents.push_back(has_root(collective) ? z3::ite(are_equal(rank, tuple(family().root)), whole, number(0)) : whole);
  return extents;
}

Buffer Terms::storage_of(Buffer buffer) const {
  if (family().placement == Placement::out_of_place || buffer == Buffer::scratch) return buffer;
  return gathers(family().collective) ? Buffer::output : Buffer::input;
}

Cell Terms::cell(Buffer buffer, const Tuple& index, const Tuple& rank) {
  const bool lies_in_whole = storage_of(buffer) != buffer && is_share(family().collective, buffer);
  return {storage_of(buffer), lies_in_whole ? in_whole(rank, index.front()) : index};
}

}  // namespace chunkproof::encodings::family
