// A schedule in the form that passes edit. Steps keep their ids when others move, and a step lists all its waits, so
// no pass counts positions or handles `nop` and `hasdep`.
#pragma once

#include <vector>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::optimize {

using NodeId = Id<struct DraftNodeTag>;
/// A block, numbered over all ranks.
using TrackId = Id<struct TrackTag>;

struct Node {
  /// Has no `wait`, and `publishes` only where that keeps two `re` steps from merging.
  msccl::Step step;
  TrackId track;
  /// A wait for a removed node stands for that node's own waits.
  std::vector<NodeId> waits;
  Maybe<NodeId> sender;
  Maybe<NodeId> receiver;
  bool is_removed = false;
};

struct Track {
  Rank rank;
  std::optional<Rank> send_peer;
  std::optional<Rank> receive_peer;
  Channel channel;
  std::vector<NodeId> nodes;
};

struct Draft {
  /// The schedule without its blocks.
  msccl::Schedule frame;
  std::vector<Track> tracks;
  std::vector<Node> nodes;
  /// The numbers of the nodes in the order of one run, before any edit.
  std::vector<std::size_t> run;

  Node& operator[](NodeId id) { return nodes[id.index()]; }
  const Node& operator[](NodeId id) const { return nodes[id.index()]; }
  Track& track_of(NodeId id) { return tracks[(*this)[id].track.index()]; }
  const Track& track_of(NodeId id) const { return tracks[(*this)[id].track.index()]; }

  /// One more than the highest channel of a block.
  std::int32_t channel_count() const;
  std::size_t position(NodeId id) const;
  Maybe<NodeId> previous(NodeId id) const;
  Maybe<NodeId> next(NodeId id) const;
  /// The nodes that `id` waits for: none removed, none of its own block, and only the last of each other block.
  std::vector<NodeId> awaited_by(NodeId id) const;

  void move(NodeId id, std::size_t new_position);
  /// Takes a node out, and keeps the order that it made between others on its rank.
  void remove(NodeId id);
  /// Takes `gone` out; `kept` inherits its waits and those who wait for it.
  void absorb(NodeId kept, NodeId gone);
};

/// Needs a proved schedule.
Draft draft_of(const msccl::Schedule& schedule);

/// Leaves out blocks without steps, and peers that no step uses.
msccl::Schedule schedule_of(const Draft& draft);

}  // namespace chunkproof::optimize
