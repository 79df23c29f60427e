#include "tools/optimize/draft.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "formats/msccl/loader_rules.hpp"
#include "formats/msccl/step_graph.hpp"
#include "formats/msccl/wiring.hpp"
#include "support/error.hpp"

namespace chunkproof::optimize {
namespace {

/// The loaders keep `depid` in 8 bits, and drop operands from a longer run of merged `re` steps.
constexpr std::size_t awaitable_blocks = 128;
constexpr std::size_t longest_safe_chain = 15;

void cut_unsafe_chains(std::vector<msccl::Step>& steps) {
  std::size_t length = 1;
  for (std::size_t index = 1; index < steps.size(); ++index) {
    msccl::Step& previous = steps[index - 1];
    if (continues_chain(previous, steps[index])) {
      previous.publishes = previous.count != steps[index].count || length == longest_safe_chain;
    }
    length = continues_chain(previous, steps[index]) ? length + 1 : 1;
  }
}

class Emitter {
 public:
  explicit Emitter(const Draft& draft)
      : draft_(draft), waits_(draft.nodes.size()), is_awaited_(draft.nodes.size()), places_(draft.nodes.size()) {}

  msccl::Schedule run() && {
    std::vector<std::vector<const Track*>> ranks(draft_.frame.gpus.size());
    for (const Track& track : draft_.tracks) {
      if (!track.nodes.empty()) ranks[track.rank.index()].push_back(&track);
      for (const NodeId id : track.nodes) {
        waits_[id.index()] = draft_.awaited_by(id);
        for (const NodeId awaited : waits_[id.index()]) is_awaited_[awaited.index()] = true;
      }
    }
    msccl::Schedule schedule = draft_.frame;
    for (msccl::Gpu& gpu : schedule.gpus) {
      std::vector<const Track*>& tracks = ranks[gpu.rank.index()];
      place(tracks);
      for (const Track* track : tracks) gpu.blocks.push_back(block_of(*track, BlockId(gpu.blocks.size())));
    }
    return schedule;
  }

 private:
  void place(std::vector<const Track*>& tracks) {
    if (tracks.size() > awaitable_blocks) {
      std::stable_partition(tracks.begin(), tracks.end(), [&](const Track* track) {
        return std::ranges::any_of(track->nodes, [&](NodeId id) -> bool { return is_awaited_[id.index()]; });
      });
    }
    for (std::size_t block = 0; block < tracks.size(); ++block) {
      std::int32_t position = -1;
      for (const NodeId id : tracks[block]->nodes) {
        position += std::max(1, static_cast<std::int32_t>(waits_[id.index()].size()));
        places_[id.index()] = {BlockId(block), position};
      }
    }
  }

  msccl::Block block_of(const Track& track, BlockId block_id) const {
    msccl::Block block{.id = block_id, .channel = track.channel};
    for (const NodeId id : track.nodes) {
      msccl::Step step = draft_[id].step;
      if (effects_of(step.type).sends) block.send_peer = track.send_peer;
      if (effects_of(step.type).receives) block.receive_peer = track.receive_peer;
      step.publishes = step.publishes || is_awaited_[id.index()];
      for (const NodeId awaited : waits_[id.index()]) {
        if (step.wait) block.steps.push_back({.dst = {Buffer::output}, .count = 0, .wait = step.wait});
        step.wait = places_[awaited.index()];
      }
      block.steps.push_back(step);
    }
    cut_unsafe_chains(block.steps);
    return block;
  }

  const Draft& draft_;
  std::vector<std::vector<NodeId>> waits_;
  std::vector<bool> is_awaited_;
  std::vector<msccl::Wait> places_;
};

/// Gives each step the id of its StepIndex. A `nop` hands its wait to the next step.
void add_track(Draft& draft, Rank rank, const msccl::Block& block, const msccl::Wiring& wiring) {
  Track track{rank, block.send_peer, block.receive_peer, block.channel};
  std::vector<NodeId> waits;
  for (const msccl::Step& step : block.steps) {
    const NodeId id(draft.nodes.size());
    Node& node = draft.nodes.emplace_back(Node{.step = step, .track = TrackId(draft.tracks.size())});
    node.step.wait.reset();
    node.step.publishes = false;
    node.step.position = {};
    if (const Maybe<msccl::StepIndex> awaited = wiring.awaited[id.index()]) waits.emplace_back(awaited->value);
    node.is_removed = step.type == StepType::nop;
    if (node.is_removed) continue;
    node.waits = std::exchange(waits, {});
    if (!track.nodes.empty() && continues_chain(draft[track.nodes.back()].step, step)) {
      draft[track.nodes.back()].step.publishes = (&step - 1)->publishes;
    }
    track.nodes.push_back(id);
  }
  draft.tracks.push_back(std::move(track));
}

}  // namespace

std::int32_t Draft::channel_count() const {
  std::int32_t count = 1;
  for (const Track& track : tracks) count = std::max(count, track.channel.value + 1);
  return count;
}

std::size_t Draft::position(NodeId id) const {
  const std::vector<NodeId>& order = track_of(id).nodes;
  return static_cast<std::size_t>(std::ranges::find(order, id) - order.begin());
}

Maybe<NodeId> Draft::previous(NodeId id) const {
  const std::size_t at = position(id);
  return at == 0 ? Maybe<NodeId>() : track_of(id).nodes[at - 1];
}

Maybe<NodeId> Draft::next(NodeId id) const {
  const std::size_t at = position(id) + 1;
  return at == track_of(id).nodes.size() ? Maybe<NodeId>() : track_of(id).nodes[at];
}

std::vector<NodeId> Draft::awaited_by(NodeId id) const {
  std::map<TrackId, NodeId> last;
  std::set<NodeId> seen;
  for (std::vector<NodeId> open = (*this)[id].waits; !open.empty();) {
    const NodeId awaited = open.back();
    const Node& node = (*this)[awaited];
    open.pop_back();
    if (!seen.insert(awaited).second) continue;
    if (node.is_removed) {
      open.insert(open.end(), node.waits.begin(), node.waits.end());
    } else if (node.track != (*this)[id].track) {
      const auto [known, is_new] = last.emplace(node.track, awaited);
      if (!is_new && position(known->second) < position(awaited)) known->second = awaited;
    }
  }
  const auto awaited = std::views::values(last);
  return {awaited.begin(), awaited.end()};
}

void Draft::move(NodeId id, std::size_t new_position) {
  std::vector<NodeId>& order = track_of(id).nodes;
  std::erase(order, id);
  order.insert(order.begin() + static_cast<std::ptrdiff_t>(new_position), id);
}

void Draft::remove(NodeId id) {
  Node& node = (*this)[id];
  if (const Maybe<NodeId> before = previous(id)) node.waits.push_back(*before);
  if (const Maybe<NodeId> after = next(id)) (*this)[*after].waits.push_back(id);
  node.is_removed = true;
  std::erase(track_of(id).nodes, id);
}

void Draft::absorb(NodeId kept, NodeId gone) {
  const std::vector<NodeId> inherited = std::exchange((*this)[gone].waits, {kept});
  (*this)[kept].waits.insert((*this)[kept].waits.end(), inherited.begin(), inherited.end());
  (*this)[gone].is_removed = true;
  std::erase(track_of(gone).nodes, gone);
}

Draft draft_of(const msccl::Schedule& schedule) {
  Findings none;
  const std::optional<msccl::Wiring> wiring = wire(schedule, none);
  ensure(wiring.has_value(), "a proved schedule is wired");
  Draft draft{.frame = schedule, .run = step_order(schedule)};
  draft.frame.oddities.clear();
  for (msccl::Gpu& gpu : draft.frame.gpus) {
    gpu.highest_step_label = 0;
    for (const msccl::Block& block : std::exchange(gpu.blocks, {})) add_track(draft, gpu.rank, block, *wiring);
  }
  for (const std::vector<msccl::Wiring::Message>& messages : wiring->connections) {
    for (const msccl::Wiring::Message& message : messages) {
      draft.nodes[message.send.index()].receiver = NodeId(message.receive.value);
      draft.nodes[message.receive.index()].sender = NodeId(message.send.value);
    }
  }
  return draft;
}

msccl::Schedule schedule_of(const Draft& draft) {
  return Emitter(draft).run();
}

}  // namespace chunkproof::optimize
