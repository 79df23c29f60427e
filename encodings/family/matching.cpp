// The k-th send meets the k-th receive. Positions in a FIFO are counted exactly, so it is enough that each end has
// one owner and that both ends move equally many messages.
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

z3::expr shares_its_end(Terms& terms, const BlockSite& site, End end) {
  const Variables own = terms.variables(site, {terms.n()});
  std::vector<z3::expr> rivals;
  for (const BlockSite& other : terms.sites().blocks()) {
    if (!peer_of(*other.block, end)) continue;
    const Variables theirs = terms.variables(other, {terms.n(), own[variable_r]});
    std::vector<z3::expr> differences{terms.truth(&other != &site)};
    for (std::size_t index = first_loop_variable; &other == &site && index < own.size(); ++index) {
      differences.push_back(!(own[index] == theirs[index]));
    }
    rivals.push_back(terms.exists(other.levels, theirs) && terms.formula().any_of(differences) &&
                     terms.value(*peer_of(*site.block, end), own) == terms.value(*peer_of(*other.block, end), theirs) &&
                     terms.value(site.block->channel, own) == terms.value(other.block->channel, theirs));
  }
  return terms.exists(site.levels, own) && terms.formula().any_of(rivals);
}

z3::expr lacks_a_partner(Terms& terms, const BlockSite& site, End end) {
  const End far_end = end == End::sending ? End::receiving : End::sending;
  const Variables own = terms.variables(site, {terms.n()});
  const z3::expr peer = terms.fresh("peer");
  const z3::expr messages = terms.fresh("messages");
  std::vector<z3::expr> facts{terms.exists(site.levels, own), peer == terms.value(*peer_of(*site.block, end), own),
                              messages == terms.messages(site, own, end), messages > 0};
  for (const BlockSite& other : terms.sites().blocks()) {
    if (!peer_of(*other.block, far_end)) continue;
    z3::expr_vector bound(terms.formula().context());
    const Variables theirs = terms.variables(other, {terms.n(), peer}, &bound);
    const z3::expr connected =
        end == End::sending ? terms.connects(site, own, other, theirs) : terms.connects(other, theirs, site, own);
    facts.push_back(Terms::none(
        bound, terms.exists(other.levels, theirs) && connected && terms.messages(other, theirs, far_end) == messages));
  }
  return terms.formula().all_of(facts);
}

}  // namespace

void require_matching(Proof& proof) {
  for (const BlockSite& site : proof.sites().blocks()) {
    for (const End end : {End::sending, End::receiving}) {
      if (!peer_of(*site.block, end)) continue;
      const char* const verb = end == End::sending ? "sends" : "receives";
      proof.require("owner", fmt::format("no other block uses the FIFO on which {} {}", site.path, verb),
                    [&](Terms& terms) { return shares_its_end(terms, site, end); });
      proof.require("partner", fmt::format("the FIFO on which {} {} has as many sends as receives", site.path, verb),
                    [&](Terms& terms) { return lacks_a_partner(terms, site, end); });
    }
  }
}

}  // namespace chunkproof::encodings::family
