#include "formats/ptx/paths.hpp"

#include <algorithm>

namespace chunkproof::ptx {

Paths::Paths(const Events& events, const EventGraph& graph, const Linearization& run, Chains* chains)
    : events_(events), graph_(graph), run_(run), chains_(chains) {
  // Each search takes some 40 bytes for an event, and all together should stay within a few hundred megabytes.
  constexpr std::size_t events_in_all = 8'000'000;
  const auto wanted = 2 * static_cast<std::size_t>(events.recording().host.ranks);
  searches_.resize(std::clamp<std::size_t>(events_in_all / graph.events.size(), 2, wanted));
}

bool Paths::orders(EventId earlier, EventId later) {
  if (run_.position(earlier) >= run_.position(later)) return false;
  if (events_.waits_for(later, earlier)) return true;
  const auto [answer, is_new] = answers_.try_emplace(earlier.index() << 32U | later.index());
  if (!is_new) return answer->second;
  const bool is_wait = events_.record_of(later).kind == Record::Kind::wait;
  std::unique_ptr<analysis::PathSearch>& search =
      searches_[(2 * graph_.step(later).rank.index() + (is_wait ? 1 : 0)) % searches_.size()];
  if (!search) search = std::make_unique<analysis::PathSearch>(graph_, run_);
  answer->second = search->is_ordered({earlier, later}, chains_);
  return answer->second;
}

}  // namespace chunkproof::ptx
