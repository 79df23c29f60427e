// No race: two steps that use one cell, one of them writing, lie in one block or are ordered by dependencies. An
// order that only messages give is not seen, which can cost a proof and never gives a wrong one. A copy of a cell
// onto itself only reads: it is still ordered with every real write, so it stores what the cell holds already.
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

constexpr int most_dependencies_in_a_chain = 2;

z3::expr follows(Terms& terms, const Instance& later, const Instance& earlier, int dependencies,
                 z3::expr_vector& bound) {
  std::vector<z3::expr> ways{terms.precedes(earlier, later, /*or_is=*/true)};
  for (const StepSite& site : terms.sites().steps()) {
    if (dependencies == 0 || site.block != later.site->block || site.step->after.empty()) continue;
    const Instance waiter = terms.in_block_of(later, site, &bound);
    for (const Instance& awaited : terms.awaited_by(waiter)) {
      if (dependencies == 1 && awaited.site->block != earlier.site->block) continue;
      ways.push_back(terms.exists(waiter) && terms.precedes(waiter, later, /*or_is=*/true) && terms.exists(awaited) &&
                     follows(terms, awaited, earlier, dependencies - 1, bound));
    }
  }
  return terms.formula().any_of(ways);
}

/// The operands of `other` that can be the cell which `writer` writes.
std::vector<const ChunkExpression*> rivals_in(const Terms& terms, const StepSite& other, const StepSite& writer) {
  std::vector<const ChunkExpression*> operands;
  if (effects_of(other.step->type).reads_src) operands.push_back(&other.step->src);
  if (effects_of(other.step->type).writes_dst) operands.push_back(&other.step->dst);
  std::erase_if(operands, [&](const ChunkExpression* operand) {
    return terms.storage_of(operand->buffer) != terms.storage_of(writer.step->dst.buffer);
  });
  return operands;
}

z3::expr changes_its_dst(Terms& terms, const Instance& writer) {
  const FamilyStep& step = writer.step();
  if (step.type != StepType::cpy || terms.storage_of(step.src.buffer) != terms.storage_of(step.dst.buffer))
    return terms.exists(writer);
  return terms.exists(writer) && !(terms.cell(writer, step.src).index == terms.cell(writer, step.dst).index);
}

z3::expr races_with_a_step(Terms& terms, const StepSite& site) {
  const Instance writer = terms.any(site);
  const z3::expr written = terms.cell(writer, writer.step().dst).index;
  std::vector<z3::expr> races;
  for (const StepSite& other_site : terms.sites().steps()) {
    const Instance other = terms.on_rank(other_site, writer.rank());
    std::vector<z3::expr> overlaps;
    for (const ChunkExpression* operand : rivals_in(terms, other_site, site))
      overlaps.push_back(terms.cell(other, *operand).index == written);
    if (overlaps.empty()) continue;
    z3::expr_vector bound(terms.formula().context());
    const z3::expr forwards = follows(terms, other, writer, most_dependencies_in_a_chain, bound);
    const z3::expr backwards = follows(terms, writer, other, most_dependencies_in_a_chain, bound);
    races.push_back(terms.exists(other) && terms.formula().any_of(overlaps) &&
                    Terms::none(bound, forwards || backwards));
  }
  return changes_its_dst(terms, writer) && terms.formula().any_of(races);
}

}  // namespace

void require_no_race(Proof& proof) {
  for (const StepSite& site : proof.sites().steps()) {
    if (!effects_of(site.step->type).writes_dst) continue;
    proof.require("race",
                  fmt::format("program order or dependencies order {} with every other use of its dst", site.path),
                  [&](Terms& terms) { return races_with_a_step(terms, site); });
  }
}

}  // namespace chunkproof::encodings::family
