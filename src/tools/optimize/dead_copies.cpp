#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

/// A fused sender stays, and only stops sending; one that is left with nothing to do goes too.
void remove_with_senders(Draft& draft, NodeId id) {
  Maybe<NodeId> sender = draft[id].sender;
  draft.remove(id);
  for (; sender && !draft[*sender].step.effects().writes_dst; sender = draft[*sender].sender) draft.remove(*sender);
  if (!sender) return;
  Node& node = draft[*sender];
  node.step.type = node.step.type == StepType::rcs ? StepType::r : StepType::rrc;
  node.receiver = {};
}

}  // namespace

std::vector<DraftEdit> remove_dead_copies(const Draft& draft, const Dataflow& flow) {
  std::vector<DraftEdit> edits;
  for (const Track& track : draft.tracks) {
    for (const NodeId id : track.nodes) {
      const msccl::Step& step = draft[id].step;
      const bool is_idle =
          step.lanes() == 0 || (step.type == StepType::cpy && flow.is_same_chunk(track.rank, step.src, step.dst));
      if (!is_idle && (step.effects().sends || !flow[id].is_dead())) continue;
      edits.emplace_back([id](Draft& edited) {
        remove_with_senders(edited, id);
        return true;
      });
    }
  }
  return edits;
}

}  // namespace chunkproof::optimize
