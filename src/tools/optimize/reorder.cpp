#include <algorithm>
#include <memory>
#include <utility>

#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

/// Moves steps by the critical path of the data, which leaves out the order that a block happens to impose.
class Hoister {
 public:
  Hoister(const Draft& draft, const Dataflow& flow)
      : flow_(flow), dependants_(draft.nodes.size()), urgency_(draft.nodes.size()) {
    std::vector<Maybe<NodeId>> next_send(draft.tracks.size());
    for (auto id = flow.order().rbegin(); id != flow.order().rend(); ++id) {
      const Node& node = draft[*id];
      std::vector<NodeId> followers = dependants_[id->index()];
      if (node.receiver) {
        followers.push_back(*node.receiver);
        if (const Maybe<NodeId> next = std::exchange(next_send[node.track.index()], *id)) followers.push_back(*next);
      }
      std::int64_t& urgency = urgency_[id->index()];
      for (const NodeId follower : followers) urgency = std::max(urgency, urgency_[follower.index()]);
      urgency += node.step.lanes();
      for (const NodeId earlier : flow[*id].conflicts) dependants_[earlier.index()].push_back(*id);
    }
  }

  /// A receive never moves up, where it could keep its block waiting.
  bool should_pass(const Draft& draft, NodeId id, Maybe<NodeId> previous) const {
    if (!previous || draft[id].sender || (draft[id].receiver && draft[*previous].receiver)) return false;
    const auto is_done_sooner = [&](NodeId earlier) { return flow_[earlier].depth < flow_[*previous].depth; };
    return urgency_[id.index()] > urgency_[previous->index()] &&
           std::ranges::all_of(flow_[id].conflicts, is_done_sooner) &&
           std::ranges::all_of(draft[id].waits, is_done_sooner) &&
           !flow_.collide(draft.track_of(id).rank, draft[id].step, draft[*previous].step);
  }

  /// Other blocks may have relied on the old order, so the conflicts of the steps that move become waits.
  bool hoist(Draft& draft, NodeId id) const {
    if (!should_pass(draft, id, draft.previous(id))) return false;
    do {
      const NodeId passed = *draft.previous(id);
      for (const NodeId dependant : dependants_[passed.index()]) draft[dependant].waits.push_back(passed);
      draft.move(id, draft.position(passed));
    } while (should_pass(draft, id, draft.previous(id)));
    draft[id].waits.insert(draft[id].waits.end(), flow_[id].conflicts.begin(), flow_[id].conflicts.end());
    return true;
  }

 private:
  const Dataflow& flow_;
  std::vector<std::vector<NodeId>> dependants_;
  /// The most chunks that must move, one after another, from this step on.
  std::vector<std::int64_t> urgency_;
};

}  // namespace

std::vector<DraftEdit> reorder_steps(const Draft& draft, const Dataflow& flow) {
  const auto hoister = std::make_shared<const Hoister>(draft, flow);
  std::vector<DraftEdit> edits;
  for (const Track& track : draft.tracks) {
    for (const NodeId id : track.nodes) {
      if (!hoister->should_pass(draft, id, draft.previous(id))) continue;
      edits.emplace_back([hoister, id](Draft& edited) { return hoister->hoist(edited, id); });
    }
  }
  return edits;
}

}  // namespace chunkproof::optimize
