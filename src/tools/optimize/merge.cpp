#include "formats/msccl/runtime.hpp"
#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

bool continues(const msccl::Step& first, const msccl::Step& second) {
  const Effects effects = first.effects();
  return first.type == second.type && first.lanes() > 0 && second.lanes() > 0 &&
         first.count + second.count <= msccl::largest_split &&
         (!effects.reads_src || first.src + first.count == second.src) &&
         (!effects.writes_dst || first.dst + first.count == second.dst);
}

/// Both ends of a message must agree on its size, so a step merges only if all that its data passes through do.
bool can_merge_with_previous(const Draft& draft, const Dataflow& flow, NodeId start) {
  for (Maybe<NodeId> id = start; id; id = draft[*id].receiver) {
    const Maybe<NodeId> previous = draft.previous(*id);
    if (!previous || !continues(draft[*previous].step, draft[*id].step) || !flow.waits_end_by(draft, *id, *previous) ||
        flow.collide(draft.track_of(*id).rank, draft[*previous].step, draft[*id].step)) {
      return false;
    }
  }
  return true;
}

bool merge_with_previous(Draft& draft, const Dataflow& flow, NodeId start) {
  if (!can_merge_with_previous(draft, flow, start)) return false;
  for (Maybe<NodeId> id = start; id; id = draft[*id].receiver) {
    const NodeId previous = *draft.previous(*id);
    draft[previous].step.count += draft[*id].step.count;
    draft.absorb(previous, *id);
  }
  return true;
}

}  // namespace

std::vector<DraftEdit> merge_steps(const Draft& draft, const Dataflow& flow) {
  std::vector<DraftEdit> edits;
  for (const Track& track : draft.tracks) {
    for (const NodeId id : track.nodes) {
      if (draft[id].sender || !can_merge_with_previous(draft, flow, id)) continue;
      edits.emplace_back([&flow, id](Draft& edited) { return merge_with_previous(edited, flow, id); });
    }
  }
  return edits;
}

}  // namespace chunkproof::optimize
