// A fused step ties a block's sends to its receives, so the block cannot begin its next tile while it waits for the
// last. Relays on different channels overlap again.
#include <algorithm>
#include <map>

#include "formats/msccl/loader_rules.hpp"
#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

/// For each node, which of the parts of its block it goes to. The relays of a channel take turns.
std::vector<std::int32_t> parts_of(const Draft& draft, const Dataflow& flow, std::int32_t ways) {
  std::vector<std::int32_t> parts(draft.nodes.size());
  std::map<Channel, std::int32_t> relays;
  for (const NodeId id : flow.order()) {
    const Node& node = draft[id];
    if (node.sender) {
      parts[id.index()] = parts[node.sender->index()];
    } else if (node.receiver && draft[*node.receiver].receiver) {
      parts[id.index()] = relays[draft.track_of(id).channel]++ % ways;
    }
  }
  // A local step goes with its data, which saves a wait.
  for (const NodeId id : flow.order()) {
    const std::vector<NodeId>& related = flow[id].readers.empty() ? flow[id].conflicts : flow[id].readers;
    if (draft[id].sender || draft[id].receiver || related.empty()) continue;
    if (draft[related.front()].track == draft[id].track) parts[id.index()] = parts[related.front().index()];
  }
  return parts;
}

/// The steps of each new block. Where no fused step ties them, a part's receives get a block apart from its sends.
std::vector<std::vector<NodeId>> cut_block(const Draft& draft, const Track& track,
                                           const std::vector<std::int32_t>& parts) {
  std::map<std::int32_t, std::vector<NodeId>> nodes_by_part;
  for (const NodeId id : track.nodes) nodes_by_part[parts[id.index()]].push_back(id);
  const auto receives = [&](NodeId id) { return static_cast<bool>(draft[id].sender); };
  std::vector<std::vector<NodeId>> blocks;
  for (auto& [part, nodes] : nodes_by_part) {
    if (std::ranges::none_of(nodes, [&](NodeId id) { return receives(id) && draft[id].receiver; })) {
      std::copy_if(nodes.begin(), nodes.end(), std::back_inserter(blocks.emplace_back()), receives);
      std::erase_if(nodes, receives);
    }
    blocks.push_back(std::move(nodes));
  }
  std::erase(blocks, std::vector<NodeId>());
  return blocks;
}

}  // namespace

std::optional<msccl::Schedule> spread_relays(const Draft& draft, const Dataflow& flow, std::int32_t ways) {
  const std::vector<std::int32_t> parts = parts_of(draft, flow, ways);
  const std::int32_t channels = draft.channel_count();
  if (std::ranges::all_of(parts, [&](std::int32_t part) { return part < ways / 2; })) return std::nullopt;

  Draft spread{draft.frame, {}, draft.nodes};
  for (const Track& track : draft.tracks) {
    for (const std::vector<NodeId>& nodes : cut_block(draft, track, parts)) {
      for (const NodeId id : nodes) {
        spread[id].track = TrackId(spread.tracks.size());
        spread[id].waits = flow[id].conflicts;
      }
      const Channel channel(track.channel.value + parts[nodes.front().index()] * channels);
      spread.tracks.push_back({track.rank, track.send_peer, track.receive_peer, channel, nodes});
    }
  }
  spread.frame.channels = spread.channel_count();
  if (spread.channel_count() > msccl::limits_of(Runtime::msccl).channels) return std::nullopt;
  return without_implied_waits(schedule_of(spread));
}

}  // namespace chunkproof::optimize
