// A launch file at one number of ranks: what each rank allocates, and what it enqueues on its stream.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/collective.hpp"
#include "formats/ptx/launch/addresses.hpp"
#include "formats/ptx/syntax/kernel.hpp"

namespace chunkproof::ptx {

/// Whatever acts in a run. The first are the ranks' streams, and then come the threads of all launches.
using ActorId = Id<struct ActorTag>;

struct Allocation {
  struct Content {
    std::int64_t bytes = 0;
    std::vector<std::uint8_t> data;
    /// Repeated over the rest, which is undefined if this is empty.
    std::vector<std::uint8_t> fill;
  };

  std::string name;
  /// For each rank.
  std::vector<Content> contents;
};

constexpr AllocationId input_allocation{0};
constexpr AllocationId output_allocation{1};

/// One call as it is run. A graph's call is run once in each replay.
struct Call {
  std::int64_t count = 0;
  std::int64_t input_elements = 0;
  std::int64_t output_elements = 0;
  /// The replay of its graph, from 1. 0 outside graphs.
  std::int32_t replay = 0;
  /// The caller's buffers on each rank.
  std::vector<Address> inputs;
  std::vector<Address> outputs;
  /// In a fused kernel, so many outputs depend on one another's contributions.
  std::int64_t row = 1;
};

/// One thing that happens on a stream.
struct Order {
  /// The caller fills its buffers at `enter`, reads its output at `leave`, and writes both once more at `reclaim`.
  /// An `overlap` is a launch that may begin before the order before it has ended.
  enum class Kind : std::uint8_t { enter, launch, overlap, end, copy, leave, reclaim };

  Kind kind = Kind::enter;
  Rank rank;
  std::int32_t call = 0;
  /// Which of the call's steps.
  std::int32_t step = 0;
  /// The next step may begin before this has ended.
  bool is_overlapped = false;

  // For a launch.
  const Kernel* kernel = nullptr;
  Dimensions grid;
  Dimensions block;
  std::vector<std::uint8_t> parameters;
  /// Of the shared arrays that have no size of their own. Without it they are as large as they can be.
  std::optional<std::int64_t> shared_bytes;
  /// Also for its end.
  ActorId first_thread;
  /// The first thread of the first in a row of launches that overlap, or else its own.
  ActorId first_of_row;
  /// For an overlap, the place on its rank's own stream of what it overlaps: an `enter` or an `end`.
  std::int32_t awaited = 0;

  // For a copy.
  Address from = 0;
  Address to = 0;
  std::int64_t bytes = 0;

  bool is_launch() const { return kind == Kind::launch || kind == Kind::overlap; }
  std::int32_t block_size() const { return static_cast<std::int32_t>(block.count()); }
  std::int32_t thread_count() const { return static_cast<std::int32_t>(grid.count() * block.count()); }
};

/// Its launches point into its streams, so it can be moved but not copied.
struct Host {
  Host() = default;
  Host(Host&&) = default;
  Host& operator=(Host&&) = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() = default;

  std::int32_t ranks = 0;
  /// Nothing for hangs and races alone.
  std::optional<Collective> collective;
  Element element = Element::f32;
  /// The outputs are computed from the collective's in some way, so only what they depend on is checked.
  bool is_fused = false;
  /// Of one element.
  unsigned output_bytes = 0;
  /// What payload is assumed never to equal.
  std::optional<std::uint64_t> sentinel;
  /// A warp that leaves a barrier is assumed to stay together up to its first branch.
  bool assumes_convergence = false;

  std::vector<Allocation> allocations;
  /// The allocation of each global variable that a kernel uses.
  std::map<std::pair<const Module*, std::uint32_t>, AllocationId> variables;
  std::vector<Call> calls;
  /// Each rank's own, and then for each rank one of its overlaps, which keep no order with the rest of its own.
  std::vector<std::vector<Order>> streams;
  /// In order of their threads.
  std::vector<const Order*> launches;
  std::int32_t actor_count = 0;

  /// The most of any call.
  std::int64_t input_elements = 0;
  std::int64_t output_elements = 0;
  /// Why it cannot be decided, whatever its kernels do. Empty if it can.
  std::string obstacle;

  const Call& call(std::int32_t number) const { return calls[static_cast<std::size_t>(number)]; }
  bool is_stream(ActorId actor) const { return actor.index() < streams.size(); }
  ActorId stream_of_overlaps(Rank rank) const { return ActorId(ranks + rank.value); }
  /// Needs a thread.
  const Order& launch_of(ActorId thread) const;
  Rank rank_of(ActorId actor) const { return is_stream(actor) ? Rank(actor.value % ranks) : launch_of(actor).rank; }
  /// The first thread of its block. A stream stands for itself.
  ActorId block_of(ActorId actor) const;
  Scope distance(ActorId one, ActorId other) const;

  std::optional<GlobalAddress> global(Address address) const {
    return GlobalAddress::of(address, allocations.size(), ranks);
  }
  /// The bytes that `call` may use of an allocation on one rank.
  std::int64_t size_in_call(AllocationId allocation, Rank rank, const Call& call) const;
  bool is_in_place() const;
  /// Needs the input or the output.
  unsigned element_bytes(AllocationId own) const { return own == input_allocation ? size_of(element) : output_bytes; }
};

}  // namespace chunkproof::ptx
