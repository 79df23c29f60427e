#include "ir/family/sites.hpp"

namespace chunkproof::inline ir {
namespace {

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
  for_each_leaf(family_.blocks, top(), [&](const Site& block_site, const FamilyBlock& block) {
    blocks_.push_back({block_site, &block});
    for_each_leaf(block.steps, block_site, [&](const Site& site, const FamilyStep& step) {
      steps_.push_back({site, &step, blocks_.size() - 1, steps_.size()});
    });
  });
}

void collect_nonlinear_parts(const Expression& expression, std::vector<Expression>& parts) {
  for (const Expression& operand : expression.operands()) collect_nonlinear_parts(operand, parts);
  using enum Expression::Op;
  const Expression::Op op = expression.op();
  if (op == modulo || op == quotient || op == remainder || op == min || op == max) parts.push_back(expression);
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
