#include "tools/optimize/dataflow.hpp"

#include <algorithm>
#include <utility>

#include "support/lists.hpp"

namespace chunkproof::optimize {

std::vector<Access> accesses_of(const msccl::Step& step) {
  std::vector<Access> accesses;
  if (step.effects().reads_src) accesses.push_back({step.src});
  if (step.effects().reads_dst) accesses.push_back({step.dst});
  if (step.effects().writes_dst) accesses.push_back({step.dst, true});
  return accesses;
}

Dataflow::Dataflow(const Draft& draft, std::vector<Layout> layouts)
    : layouts_(std::move(layouts)), facts_(draft.nodes.size()) {
  find_depths(draft);
  for (const Layout& layout : layouts_) trace(draft, layout);
  for (Facts& facts : facts_) {
    make_set(facts.conflicts);
    make_set(facts.readers);
  }
}

void Dataflow::find_depths(const Draft& draft) {
  std::vector<std::int32_t> track_depths(draft.tracks.size());
  for (const std::size_t number : draft.run) {
    const Node& node = draft.nodes[number];
    if (node.is_removed) continue;
    std::int32_t depth = track_depths[node.track.index()];
    for (const NodeId awaited : node.waits) depth = std::max(depth, facts_[awaited.index()].depth + 1);
    if (node.sender) depth = std::max(depth, facts_[node.sender->index()].depth + 1);
    facts_[number].depth = depth;
    track_depths[node.track.index()] = depth + 1;
    order_.emplace_back(number);
  }
  // Passes then see the ranks side by side, as they run.
  std::ranges::sort(order_, {}, [&](NodeId id) { return std::pair(facts_[id.index()].depth, id); });
}

void Dataflow::trace(const Draft& draft, const Layout& layout) {
  msccl::CellUses uses(layout.cell_count());
  for (const NodeId id : order_) {
    for (const Access& access : accesses_of(draft[id].step)) {
      for (std::int32_t lane = 0; lane < draft[id].step.count; ++lane) {
        const std::size_t cell = layout.cell(draft.track_of(id).rank, access.first + lane).index();
        for (const auto& earlier : uses.add(cell, {id.index(), access.writes})) {
          facts_[id.index()].conflicts.emplace_back(earlier.user);
          if (!access.writes) facts_[earlier.user].readers.push_back(id);
        }
      }
    }
  }
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk) {
      const std::optional<std::size_t> writer = uses.writer(layout.cell(rank, {Buffer::output, chunk}).index());
      if (writer) facts_[*writer].is_final = true;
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
