// Sizes, peers, channels and offsets are ones that can be.
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

z3::expr sizes_are_wrong(Terms& terms) {
  const Family& family = terms.family();
  const z3::expr chunks = terms.value(family.chunks);
  z3::expr right = chunks >= 1 && terms.value(family.scratch) >= 0;
  if (has_root(family.collective)) right = right && Terms::within(terms.value(family.root), terms.n());
  switch (family.collective) {
    case Collective::allgather:
    case Collective::reducescatter:
    case Collective::alltoall:
      return !(right && chunks == terms.number(terms.share()) * terms.n());
    case Collective::gather:
    case Collective::scatter:
      return !(right && chunks == terms.number(terms.share()));
    default:
      return !right;
  }
}

z3::expr block_is_wrong(Terms& terms, const BlockSite& site) {
  const Variables variables = terms.variables(site, {terms.n()});
  z3::expr right = terms.value(site.block->channel, variables) >= 0;
  for (const End end : {End::sending, End::receiving}) {
    if (!peer_of(*site.block, end)) continue;
    const z3::expr peer = terms.value(*peer_of(*site.block, end), variables);
    right = right && Terms::within(peer, terms.n()) && !(peer == variables[variable_r]);
  }
  return terms.exists(site.levels, variables) && !right;
}

z3::expr step_is_out_of_bounds(Terms& terms, const StepSite& site) {
  const Instance step = terms.any(site);
  std::vector<z3::expr> outside;
  const auto test = [&](const ChunkExpression& chunk) {
    outside.push_back(!Terms::within(terms.value(chunk.index, step.variables), terms.size(chunk.buffer, step.rank())));
  };
  if (step.effects().reads_src) test(step.step().src);
  if (step.effects().writes_dst) test(step.step().dst);
  return terms.exists(step) && terms.formula().any_of(outside);
}

}  // namespace

void require_bounds(Proof& proof) {
  proof.require("sizes",
                "there are chunks, a fixed number for each rank where the ranks share them, and the root is a rank",
                sizes_are_wrong);
  for (const BlockSite& site : proof.sites().blocks()) {
    proof.require("peers", fmt::format("the peers of {} are other ranks and its channel is not negative", site.path),
                  [&](Terms& terms) { return block_is_wrong(terms, site); });
  }
  for (const StepSite& site : proof.sites().steps()) {
    proof.require("bounds", fmt::format("{} stays within its buffers", site.path),
                  [&](Terms& terms) { return step_is_out_of_bounds(terms, site); });
  }
}

}  // namespace chunkproof::encodings::family
