// The terms that count messages, so that the k-th send can be paired with the k-th receive without a guess.
#include <algorithm>

#include "encodings/family/terms.hpp"

namespace chunkproof::encodings::family {
namespace {

using Op = Expression::Op;

bool uses(const Entry<FamilyStep>& entry, End end) {
  if (!entry.leaf) return std::ranges::any_of(entry.body, [&](const auto& inner) { return uses(inner, end); });
  return end == End::sending ? effects_of(entry.leaf->type).sends : effects_of(entry.leaf->type).receives;
}

bool has_one_turn(const Loop& loop) {
  return loop.from.is_constant() && loop.to.is_constant() && loop.from.evaluate({}) == loop.to.evaluate({});
}

/// The factor of `variable` in `expression`; nothing if it stands inside a `% n`, min or max.
std::optional<std::int64_t> slope_of(const Expression& expression, std::size_t variable) {
  if (!expression.mentions(variable)) return 0;
  if (expression.op() == Op::variable) return 1;
  if (expression.op() != Op::add && expression.op() != Op::subtract && expression.op() != Op::scale)
    return std::nullopt;
  const std::optional<std::int64_t> left = slope_of(expression.operands().front(), variable);
  const std::optional<std::int64_t> right =
      expression.op() == Op::scale ? expression.number() : slope_of(expression.operands().back(), variable);
  constexpr std::int64_t steepest = 1 << 20;
  if (!left || !right || std::abs(*left) > steepest || *right > steepest || *right < -steepest) return std::nullopt;
  if (expression.op() == Op::scale) return *left * *right;
  return expression.op() == Op::add ? *left + *right : *left - *right;
}

}  // namespace

z3::expr Terms::connects(const BlockSite& sender, const Variables& sending, const BlockSite& receiver,
                         const Variables& receiving) {
  return value(*sender.block->send_peer, sending) == receiving[variable_r] &&
         value(*receiver.block->receive_peer, receiving) == sending[variable_r] &&
         value(sender.block->channel, sending) == value(receiver.block->channel, receiving);
}

// The turns are passed down to the steps, so that no two unknowns are ever multiplied.
z3::expr Terms::count(Steps entries, const Variables& variables, End end, const Turns& turns) {
  z3::expr total = number(0);
  for (const Entry<FamilyStep>& entry : entries) {
    if (!uses(entry, end)) continue;
    Variables inner = variables;
    if (!entry.loop || has_one_turn(*entry.loop)) {
      if (entry.loop) inner.push_back(value(entry.loop->from, variables));
      total = total + count_guarded(entry, entry.guard, inner, end, turns);
    } else if (turns.variable) {
      throw Nonlinear(
          fmt::format("the loop at {} lies inside another, so a message's position is not linear", entry.path));
    } else {
      total = total + count_loop(entry, variables, end, value(entry.loop->to, variables));
    }
  }
  return total;
}

z3::expr Terms::count_loop(const Entry<FamilyStep>& entry, Variables variables, End end, const z3::expr& last) {
  const Turns turns{variables.size(), value(entry.loop->from, variables), last};
  variables.push_back(number(0));
  return count_guarded(entry, entry.guard, variables, end, turns);
}

// A test of the loop's variable narrows the turns; any other keeps all or none.
z3::expr Terms::count_guarded(const Entry<FamilyStep>& entry, std::span<const Comparison> tests,
                              const Variables& variables, End end, const Turns& turns) {
  if (tests.empty())
    return entry.leaf ? larger(turns.last - turns.first + 1, number(0)) : count(entry.body, variables, end, turns);
  const auto count_in = [&](const z3::expr& first, const z3::expr& last) {
    return count_guarded(entry, tests.subspan(1), variables, end, {turns.variable, first, last});
  };
  const Comparison& test = tests.front();
  const Expression difference(Op::subtract, 0, {test.left, test.right});
  const std::optional<std::int64_t> slope = turns.variable ? slope_of(difference, *turns.variable) : 0;
  if (slope == 0) return z3::ite(holds({test}, variables), count_in(turns.first, turns.last), number(0));
  if (!slope || std::abs(*slope) != 1) {
    throw Nonlinear(fmt::format(
        "the guard at {} is no plain bound on its loop's variable, so a message's position is not linear", entry.path));
  }
  const z3::expr tie = number(-*slope) * value(difference, variables);
  const auto count_until = [&](const z3::expr& last) { return count_in(turns.first, smaller(turns.last, last)); };
  const auto count_from = [&](const z3::expr& first) { return count_in(larger(turns.first, first), turns.last); };
  if (test.relation == Comparison::Relation::equal) return count_in(larger(turns.first, tie), smaller(turns.last, tie));
  if (test.relation == Comparison::Relation::unequal) return count_until(tie - 1) + count_from(tie + 1);
  const int margin = test.relation == Comparison::Relation::less ? 1 : 0;
  return slope == 1 ? count_until(tie - margin) : count_from(tie + margin);
}

z3::expr Terms::messages(const BlockSite& block, const Variables& variables, End end) {
  return count(block.block->steps, variables, end, once());
}

z3::expr Terms::position(const Instance& step, End end) {
  const BlockSite& block = sites_.blocks()[step.site->block];
  Variables outer(step.variables.begin(), step.variables.begin() + std::ssize(block.variables));
  Steps siblings = block.block->steps;
  z3::expr before = number(0);
  for (const Level& level : std::span(step.site->levels).subspan(block.levels.size())) {
    before = before + count(siblings.first(level.position), outer, end, once());
    const Entry<FamilyStep>& entry = siblings[level.position];
    if (entry.loop) {
      const z3::expr turn = step.variables[outer.size()];
      if (!has_one_turn(*entry.loop)) before = before + count_loop(entry, outer, end, turn - 1);
      outer.push_back(turn);
    }
    siblings = entry.body;
  }
  return before;
}

z3::expr Terms::meets(const Instance& send, const Instance& receive, int lag) {
  return connects(sites_.blocks()[send.site->block], send.variables, sites_.blocks()[receive.site->block],
                  receive.variables) &&
         position(send, End::sending) == position(receive, End::receiving) + lag;
}

}  // namespace chunkproof::encodings::family
