#include "ir/family/sites.hpp"

#include <algorithm>

#include "support/lists.hpp"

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

Expression moved_by(const Expression& index, const Expression& lane) {
  if (index.op() != Expression::Op::cell) return index + lane;
  std::vector<Expression> parts = index.operands();
  parts.back() = moved_by(parts.back(), lane);
  return {Expression::Op::cell, std::move(parts)};
}

}  // namespace

Sites::Sites(Family family) : family_(std::move(family)) {
  family_.replicas = 1;
  for_each_leaf(family_.blocks, top(), [&](const Site& block_site, const FamilyBlock& block) {
    blocks_.push_back({block_site, &block});
    for_each_leaf(block.steps, block_site, [&](const Site& site, const FamilyStep& step) {
      steps_.push_back({site, &step, &step, blocks_.size() - 1, steps_.size()});
      if (step.count) add_lanes(steps_.back());
    });
  });
  has_powers_ = std::ranges::any_of(nonlinear_parts(expressions()), &Expression::is_of_bits);
}

void Sites::add_lanes(StepSite& site) {
  const Expression last = plus(*site.step->count, -1);
  Lanes& lanes = lanes_.emplace_back(Lanes{{"lane", Expression(), last}, {}, *site.step});
  for (Expression* index : {&lanes.step.src.index, &lanes.step.dst.index})
    *index = moved_by(*index, Expression::variable(site.variables.size()));
  site.levels.push_back({&lanes.loop, &lanes.always});
  site.variables.push_back(lanes.loop.variable);
  site.step = &lanes.step;
}

std::vector<Expression> Sites::expressions() const {
  std::vector<Expression> all = concatenated(sides_of(family_.sizes), {family_.root, family_.chunks, family_.scratch});
  for (const BlockSite& site : blocks_)
    std::ranges::copy(concatenated(domain_expressions(site), site.block->expressions()), std::back_inserter(all));
  for (const StepSite& site : steps_)
    std::ranges::copy(concatenated(domain_expressions(site), site.step->expressions()), std::back_inserter(all));
  return all;
}

std::vector<Expression> domain_expressions(const Site& site) {
  std::vector<Expression> expressions;
  for (const Level& level : site.levels) {
    if (level.loop != nullptr) expressions.insert(expressions.end(), {level.loop->from, level.loop->to});
    expressions = concatenated(expressions, sides_of(*level.guard));
  }
  return expressions;
}

}  // namespace chunkproof::inline ir
