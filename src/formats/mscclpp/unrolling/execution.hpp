// A plan unrolled for some calls, down to the smallest things that its threads do.
//
// It says who does what to which cell or counter, and in which order each thread goes. What waits for what is left
// to the event graph and to the interpreter, which work it out apart.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace.hpp"
#include "formats/mscclpp/unrolling/cells.hpp"
#include "support/error.hpp"

namespace chunkproof::mscclpp {

using MoveId = Id<struct MoveTag>;
using TurnId = Id<struct TurnTag>;
using CounterId = Id<struct CounterTag>;
/// Threads of a block that always act together: thread j alone, or those that one stretch of an operand is dealt to.
using ThreadGroupId = Id<struct ThreadGroupTag>;

struct Move {
  Operation operation = Operation::sync;
  bool is_relaxed = false;
  /// The first of a lane, which adds up its loads and polls and then stores that.
  bool opens_lane = false;
  /// The store of a copy onto itself.
  bool writes_back = false;
  /// Nothing for a move that follows all before it in its strand and precedes all after it.
  Maybe<ThreadGroupId> thread_group;
  TurnId turn;
  Maybe<CellId> cell;
  /// For post, arrive, pass and request.
  Maybe<CounterId> counter;
  /// For a request, the move that begins to serve it; for a flush, the one that ends it.
  Maybe<MoveId> partner;

  /// Whether one thread makes it alone.
  bool is_control() const { return thread_group && !cell; }
};

struct PlanCounter {
  enum class Kind : std::uint8_t { channel, semaphore, barrier, queue };

  Kind kind = Kind::channel;
  /// A channel or queue leads from `rank` to `peer`.
  Rank rank;
  Rank peer;
  ChannelType channel_type = ChannelType::none;
  /// The channel's ordinal, or the id of the semaphore or barrier.
  std::int32_t number = 0;
  std::int32_t initial = 0;

  auto operator<=>(const PlanCounter&) const = default;
};

struct Execution {
  /// Moves with consecutive ids.
  struct Strand {
    enum class Role : std::uint8_t { launch, block, request, exit };
    Role role = Role::block;
    MoveId first;
    MoveId end;
  };

  Layout layout;
  std::vector<BufferSizes> buffers;
  CallSizes calls;
  Launching launching;
  /// For each cell.
  std::vector<CellExtent> extents;
  /// By call and rank; in each the launch, the blocks, their requests, and the return.
  std::vector<Strand> strands;
  std::vector<Move> moves;
  std::vector<Turn> turns;
  std::vector<PlanCounter> counters;
  /// An execution that has some lacks their moves, and must not be judged further.
  std::vector<AddressFault> faults;

  Setting setting() const { return {.placement = layout.placement(), .chunk_bytes = calls, .launching = launching}; }
  const Move& operator[](MoveId move) const { return moves[move.index()]; }
  const Turn& turn(MoveId move) const { return turns[(*this)[move].turn.index()]; }
  /// How much of a chunk of the first call a cell holds.
  double share(CellId cell) const {
    return static_cast<double>(extents[cell.index()].bytes) / static_cast<double>(calls.front());
  }
};

/// What happens in the calls.
struct Unrolling {
  std::function<std::int64_t(const PlanOp::Loop&, std::int32_t call)> rounds;
  /// For a data operation.
  std::function<std::vector<Transfer>(const Turn&)> transfers;
  /// In replays of a graph: from this call on, each poll finds the flag that it waits for, and so is a plain load.
  std::int32_t first_stale_call = 0;
};

/// Both need a plan without unknown operations, and throw Undecided if the result would be too large.
Execution unroll(Addressing addressing);
/// With other rounds and transfers than the sizes give, as the arguments about all sizes need.
Execution unroll(const Addressing& addressing, const Unrolling& unrolling);

}  // namespace chunkproof::mscclpp
