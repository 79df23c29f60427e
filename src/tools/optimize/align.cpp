#include <utility>

#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

/// Where steps must be cut. A cut in a step is a border in the memory that it touches, which cuts other steps, and
/// both ends of a message are cut alike.
class Cuts {
 public:
  Cuts(const Draft& draft, const Dataflow& flow) : draft_(draft), flow_(flow), cuts_(draft.nodes.size()) {
    for (const Layout& layout : flow.layouts()) borders_.emplace_back(layout.cell_count() + 1);
    for (const NodeId id : flow.order()) {
      std::vector<bool>& cuts = cuts_[id.index()];
      cuts.resize(static_cast<std::size_t>(draft[id].step.lanes()) + 1);
      cuts.front() = cuts.back() = true;
    }
    while (std::exchange(has_changed_, false)) {
      for (const NodeId id : flow.order()) spread(id);
    }
  }

  /// Whether a piece of the step ends before `lane`.
  bool has(NodeId id, std::int32_t lane) const { return cuts_[id.index()][static_cast<std::size_t>(lane)]; }

 private:
  void spread(NodeId id) {
    if (const Maybe<NodeId> sender = draft_[id].sender) equate(cuts_[id.index()], cuts_[sender->index()], 0);
    for (const Access& access : accesses_of(draft_[id].step)) {
      for (std::size_t layout = 0; layout < borders_.size(); ++layout) {
        const CellId first = flow_.layouts()[layout].cell(draft_.track_of(id).rank, access.first);
        equate(cuts_[id.index()], borders_[layout], first.index());
      }
    }
  }

  void equate(std::vector<bool>& cuts, std::vector<bool>& others, std::size_t first) {
    for (std::size_t lane = 0; lane < cuts.size(); ++lane) {
      if (cuts[lane] != others[first + lane]) cuts[lane] = others[first + lane] = has_changed_ = true;
    }
  }

  const Draft& draft_;
  const Dataflow& flow_;
  std::vector<std::vector<bool>> cuts_;
  std::vector<std::vector<bool>> borders_;
  bool has_changed_ = true;
};

msccl::Step piece_of(msccl::Step step, std::int32_t first_lane, std::int32_t count) {
  if (step.src.offset >= 0) step.src.offset += first_lane;
  if (step.dst.offset >= 0) step.dst.offset += first_lane;
  step.count = count;
  return step;
}

}  // namespace

std::optional<Draft> align_steps(const Draft& draft, const Dataflow& flow) {
  const Cuts cuts(draft, flow);
  Draft aligned = draft;
  for (Track& track : aligned.tracks) track.nodes.clear();
  for (const NodeId id : flow.order()) {
    // The first piece waits, and the last keeps the id and so is waited for.
    std::vector<NodeId> waits = draft[id].waits;
    std::int32_t first = 0;
    for (std::int32_t lane = 1; lane < draft[id].step.lanes(); ++lane) {
      if (!cuts.has(id, lane)) continue;
      aligned.track_of(id).nodes.emplace_back(aligned.nodes.size());
      aligned.nodes.push_back(
          {piece_of(draft[id].step, first, lane - first), draft[id].track, std::exchange(waits, {})});
      first = lane;
    }
    aligned[id].step = piece_of(draft[id].step, first, draft[id].step.count - first);
    aligned[id].waits = std::move(waits);
    aligned.track_of(id).nodes.push_back(id);
  }
  if (aligned.nodes.size() == draft.nodes.size()) return std::nullopt;
  // Reading it back pairs the new sends and receives.
  return draft_of(schedule_of(aligned));
}

}  // namespace chunkproof::optimize
