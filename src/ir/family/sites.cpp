#include "ir/family/sites.hpp"

#include <algorithm>

namespace chunkproof::inline ir {
namespace {

using StepEntry = Entry<FamilyStep>;

bool holds_loop(const StepEntry& entry) {
  return std::ranges::any_of(entry.body, [](const StepEntry& inner) { return inner.loop || holds_loop(inner); });
}

/// `most_copies` bounds how much the family's text can grow.
void unroll_nested_loops(std::vector<StepEntry>& entries, bool is_in_loop, std::int64_t most_copies) {
  std::vector<StepEntry> unrolled;
  for (StepEntry& entry : entries) {
    const bool is_fixed = entry.loop && entry.loop->from.is_constant() && entry.loop->to.is_constant();
    const std::int64_t from = is_fixed ? entry.loop->from.evaluate({}) : 0;
    const std::int64_t to = is_fixed ? entry.loop->to.evaluate({}) : 0;
    if (!is_fixed || to <= from || to - most_copies >= from || !(is_in_loop || holds_loop(entry))) {
      unroll_nested_loops(entry.body, is_in_loop || entry.loop, most_copies);
      unrolled.push_back(std::move(entry));
      continue;
    }
    unroll_nested_loops(entry.body, is_in_loop, most_copies / (to - from + 1));
    for (std::int64_t turn = 0; turn <= to - from; ++turn) {
      Loop& loop = *unrolled.emplace_back(entry).loop;
      loop.from = loop.to = Expression::constant(from + turn);
    }
  }
  entries = std::move(unrolled);
}

void unroll_in_blocks(std::vector<Entry<FamilyBlock>>& entries) {
  for (Entry<FamilyBlock>& entry : entries) {
    constexpr std::int64_t most_copies = 8;
    if (entry.leaf) unroll_nested_loops(entry.leaf->steps, false, most_copies);
    unroll_in_blocks(entry.body);
  }
}

template <class Leaf, class Visit>
void for_each_leaf(const std::vector<Entry<Leaf>>& entries, const Site& outer, const Visit& visit) {
  for (std::size_t position = 0; position < entries.size(); ++position) {
    const Entry<Leaf>& entry = entries[position];
    Site site = outer;
    site.path = entry.path;
    site.levels.push_back({entry.loop ? &*entry.loop : nullptr, &entry.guard, position});
    if (entry.loop) site.variables.push_back(entry.loop->variable);
    if (entry.leaf) visit(site, *entry.leaf);
    for_each_leaf(entry.body, site, visit);
  }
}

}  // namespace

Sites::Sites(Family family) : family_(std::move(family)) {
  family_.replicas = 1;
  unroll_in_blocks(family_.blocks);
  for_each_leaf(family_.blocks, {}, [&](const Site& block_site, const FamilyBlock& block) {
    blocks_.push_back({block_site, &block});
    for_each_leaf(block.steps, block_site, [&](const Site& site, const FamilyStep& step) {
      steps_.push_back({site, &step, blocks_.size() - 1, steps_.size()});
    });
  });
}

void collect_nonlinear_parts(const Expression& expression, std::vector<Expression>& parts) {
  for (const Expression& operand : expression.operands()) collect_nonlinear_parts(operand, parts);
  const Expression::Op op = expression.op();
  if (op == Expression::Op::modulo || op == Expression::Op::min || op == Expression::Op::max)
    parts.push_back(expression);
}

std::vector<Expression> domain_expressions(const Site& site) {
  std::vector<Expression> expressions;
  for (const Level& level : site.levels) {
    if (level.loop != nullptr) expressions.insert(expressions.end(), {level.loop->from, level.loop->to});
    for (const Comparison& comparison : *level.guard)
      expressions.insert(expressions.end(), {comparison.left, comparison.right});
  }
  return expressions;
}

}  // namespace chunkproof::inline ir
