#include "tools/optimize/dataflow.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof::optimize {
namespace {

void drop_repeats(std::vector<NodeId>& nodes) {
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

}  // namespace

std::vector<Access> accesses_of(const msccl::Step& step) {
  std::vector<Access> accesses;
  if (step.effects().reads_src) accesses.push_back({step.src});
  if (step.effects().reads_dst) accesses.push_back({step.dst});
  if (step.effects().writes_dst) accesses.push_back({step.dst, true});
  return accesses;
}

std::vector<NodeId> History::touch(std::size_t cell, NodeId node, bool writes) {
  Cell& state = cells_[cell];
  std::vector<NodeId> earlier = writes ? std::exchange(state.readers, {}) : std::vector<NodeId>();
  if (state.writer) earlier.push_back(*state.writer);
  if (writes) {
    state.writer = node;
  } else {
    state.readers.push_back(node);
  }
  std::erase(earlier, node);
  return earlier;
}

Dataflow::Dataflow(const Draft& draft, std::vector<Layout> layouts)
    : layouts_(std::move(layouts)), facts_(draft.nodes.size()) {
  find_order(draft);
  for (const Layout& layout : layouts_) trace(draft, layout);
  for (Facts& facts : facts_) {
    drop_repeats(facts.conflicts);
    drop_repeats(facts.readers);
  }
}

void Dataflow::find_order(const Draft& draft) {
  std::vector<std::vector<NodeId>> followers(draft.nodes.size());
  std::vector<std::size_t> missing(draft.nodes.size());
  for (const Track& track : draft.tracks) {
    Maybe<NodeId> previous;
    for (const NodeId id : track.nodes) {
      std::vector<NodeId> earlier = draft[id].waits;
      if (previous) earlier.push_back(*previous);
      if (draft[id].sender) earlier.push_back(*draft[id].sender);
      for (const NodeId other : earlier) followers[other.index()].push_back(id);
      missing[id.index()] = earlier.size();
      if (earlier.empty()) order_.push_back(id);
      previous = id;
    }
  }
  for (std::size_t done = 0; done < order_.size(); ++done) {
    const NodeId id = order_[done];
    for (const NodeId follower : followers[id.index()]) {
      std::int32_t& depth = facts_[follower.index()].depth;
      depth = std::max(depth, facts_[id.index()].depth + 1);
      if (--missing[follower.index()] == 0) order_.push_back(follower);
    }
  }
}

void Dataflow::trace(const Draft& draft, const Layout& layout) {
  History history(layout.cell_count());
  for (const NodeId id : order_) {
    for (const Access& access : accesses_of(draft[id].step)) {
      for (std::int32_t lane = 0; lane < draft[id].step.count; ++lane) {
        const std::size_t cell = layout.cell(draft.track_of(id).rank, access.first + lane).index();
        for (const NodeId earlier : history.touch(cell, id, access.writes)) {
          facts_[id.index()].conflicts.push_back(earlier);
          if (!access.writes) facts_[earlier.index()].readers.push_back(id);
        }
      }
    }
  }
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk) {
      const Maybe<NodeId> writer = history.writer(layout.cell(rank, {Buffer::output, chunk}).index());
      if (writer) facts_[writer->index()].is_final = true;
    }
  }
}

bool Dataflow::is_same_chunk(Rank rank, Operand one, Operand other) const {
  return std::ranges::all_of(layouts_,
                             [&](const Layout& layout) { return layout.cell(rank, one) == layout.cell(rank, other); });
}

bool Dataflow::collide(Rank rank, const msccl::Step& one, const msccl::Step& other) const {
  for (const Access& mine : accesses_of(one)) {
    for (const Access& theirs : accesses_of(other)) {
      const auto overlap = [&](const Layout& layout) {
        const std::int32_t distance = layout.cell(rank, theirs.first).value - layout.cell(rank, mine.first).value;
        return distance < one.count && -distance < other.count;
      };
      if ((mine.writes || theirs.writes) && std::ranges::any_of(layouts_, overlap)) return true;
    }
  }
  return false;
}

bool Dataflow::waits_end_by(const Draft& draft, NodeId later, NodeId earlier) const {
  return std::ranges::all_of(draft[later].waits,
                             [&](NodeId awaited) { return (*this)[awaited].depth <= (*this)[earlier].depth; });
}

}  // namespace chunkproof::optimize
