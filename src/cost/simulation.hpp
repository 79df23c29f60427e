// Plays an event graph on a machine, tile after tile, as a discrete-event simulation.
//
// An event starts when its edges allow, and ends when each resource that it uses has served it. A resource divides
// itself equally among the events that it has not yet served, so no tie is broken and equal blocks run alike.
//
// A receive starts when its message is whole. Streaming is made up for then: the time that the block has waited for the
// message is taken off its work on it. A block receives no faster than one sends, so the bytes were there in time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/trace.hpp"
#include "cost/workload.hpp"

namespace chunkproof::cost {

/// One event on one tile, numbered tile by tile.
using JobId = Id<struct JobTag>;

/// How much of each cell a run moves.
struct Tiling {
  std::uint32_t tiles = 1;
  double tile_bytes = 0;
  double last_tile_bytes = 0;
};

struct Playback {
  struct Job {
    double start = 0;
    double end = 0;
    /// The last job that it had to wait for.
    Maybe<JobId> cause;
  };

  std::vector<Job> jobs;
  double seconds = 0;
  /// The job whose work is done last.
  Maybe<JobId> last;
};

class Simulation {
 public:
  /// Keeps references to `graph` and `workload`. Several tiles need one chunk a message.
  Simulation(const EventGraph& graph, const Workload& workload, const Fifos& fifos);

  /// Nothing if the graph hangs.
  std::optional<Playback> play(const Tiling& tiling) const;

 private:
  class Player;

  /// An edge seen from its start.
  struct Successor {
    EventId event;
    std::uint32_t tiles_later = 0;
    bool is_message = false;
    double latency = 0;
  };

  std::span<const Successor> successors(EventId event) const {
    return {successors_.data() + starts_[event.index()], successors_.data() + starts_[event.index() + 1]};
  }

  bool opens_message(EventId event) const {
    return graph_[event].kind == EventKind::transfer && graph_[event].lane % chunks_per_message_ == 0;
  }

  const EventGraph& graph_;
  const Workload& workload_;
  std::int32_t chunks_per_message_;
  std::vector<Successor> successors_;
  std::vector<std::uint32_t> starts_;
  /// For each strand: how many events it has, and those that follow no other in it. These wait for the tile before.
  std::vector<std::uint32_t> strand_sizes_;
  std::vector<std::vector<EventId>> openers_;
};

}  // namespace chunkproof::cost
