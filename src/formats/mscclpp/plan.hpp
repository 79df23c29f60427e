// An MSCCL++ execution plan as its file states it, with its ids resolved. Nothing here says that it is right.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "core/steps.hpp"
#include "formats/mscclpp/opcodes.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::mscclpp {

using SemaphoreId = Id<struct SemaphoreTag>;
using BarrierId = Id<struct BarrierTag>;

enum class ChannelType : std::uint8_t { none, memory, port, multicast };
constexpr Names<ChannelType, 4> channel_type_names{{"none", "memory", "port", "switch"}};

struct PlanOperand {
  Where where = Where::local;
  /// Whose buffer it is: the operation's own rank, a peer, or every member of a switch group.
  std::vector<Rank> ranks;
  Operand first;
  std::int32_t size = 0;
  /// A remote operand's `buffer_id`.
  std::int32_t slot = 0;

  bool is_scratch() const { return first.buffer == Buffer::scratch; }
};

/// Pairs with the channel of the same type and ordinal that the peer lists towards this rank.
struct ChannelEnd {
  Rank peer;
  std::int32_t ordinal = 0;
};

struct PlanOp {
  /// The part of every operand that one block of a thread block group handles.
  struct Slice {
    std::int32_t index = 0;
    std::int32_t count = 1;

    auto operator<=>(const Slice&) const = default;
  };
  struct Loop {
    std::int64_t unit_bytes = 0;
    std::int32_t chunks = 0;
    /// How many of the operations after it are its body.
    std::int32_t length = 0;
    /// The pipeline's own position in its block.
    std::int32_t header = 0;

    /// Rounds for each byte of a chunk, in lowest terms. Pipelines with one pace run equally often at every size.
    using Pace = std::pair<std::int64_t, std::int64_t>;
    Pace pace() const {
      const std::int64_t common = std::gcd<std::int64_t>(chunks, unit_bytes);
      return {chunks / common, unit_bytes / common};
    }
  };

  OpType type = OpType::unknown;
  std::string name;
  /// Empty unless it names another operator than a sum.
  std::string other_operator;
  ChannelType channel_type = ChannelType::none;
  std::vector<PlanOperand> sources;
  std::vector<PlanOperand> destinations;
  std::vector<ChannelEnd> channels;
  /// A port operation lists fewer channels than it has destinations, and the rest take the block's first.
  bool defaults_channel = false;
  std::vector<SemaphoreId> semaphores;
  BarrierId barrier;
  std::int32_t barrier_size = 0;
  Slice slice;
  /// Of a pipeline, and of each operation in it.
  Loop loop;
  bool is_in_loop = false;
  std::uint32_t line = 0;

  const Opcode& code() const { return opcode(type); }
  bool has_operand(const auto& is_wanted) const {
    return std::ranges::any_of(sources, is_wanted) || std::ranges::any_of(destinations, is_wanted);
  }
  /// Whether it only queues requests, which a host thread serves later.
  bool is_queued() const { return moves_data(type) && channel_type == ChannelType::port; }
  bool uses_channels() const {
    using namespace trait;
    return moves_data(type) ? is_queued() : code().has(signals | waits | flushes) && !code().has(on_semaphores);
  }
  /// Whether each round moves another part. Packet operations move everything in every round.
  bool has_window() const { return is_in_loop && !moves_packets(type); }
  /// A double scratch does not move plain data that a peer or a port reaches.
  bool stays_in_first_half() const {
    const auto is_reached = [&](const PlanOperand& operand) {
      return operand.is_scratch() && (operand.where != Where::local || is_queued());
    };
    return !moves_packets(type) && has_operand(is_reached);
  }
};

struct PlanBlock {
  /// As the executor lays them out: a pipeline's body follows it. A StepRef counts in this list.
  std::vector<PlanOp> ops;
  /// The longest of its lists for one channel type.
  std::size_t channels_listed = 0;
  std::size_t remote_buffers_listed = 0;
  std::uint32_t line = 0;
};

/// One buffer of each of some ranks, in ascending order.
struct RankBuffers {
  std::vector<Rank> ranks;
  Buffer buffer = Buffer::input;
};

struct PlanGpu {
  std::int32_t input_chunks = 0;
  std::int32_t output_chunks = 0;
  std::int32_t scratch_chunks = 0;
  /// Their initial values.
  std::vector<std::int32_t> semaphores;
  std::vector<PlanBlock> blocks;
  /// What the executor sets up, whether or not an operation uses it.
  std::map<ChannelType, std::vector<ChannelEnd>> channels;
  std::map<ChannelType, std::vector<Rank>> remote_buffers;
  std::vector<Rank> remote_scratches;
  std::vector<RankBuffers> switch_groups;
  std::uint32_t line = 0;
};

/// Something that MSCCL++'s loader does not take, though its meaning is clear.
struct PlanRefusal {
  std::string message;
  std::string advice;
  std::uint32_t line = 0;
  std::optional<Rank> rank;
};

struct Plan {
  static constexpr std::uint64_t unbounded = std::numeric_limits<std::uint64_t>::max();

  std::string name;
  std::string collective;
  /// Protocol LL, which does nothing else.
  bool has_room_for_packets = false;
  bool in_place = false;
  bool reuses_scratch = false;
  bool alternates_scratch = false;
  std::int32_t threads = 1024;
  std::int64_t alignment = 16;
  std::uint64_t min_bytes = 0;
  std::uint64_t max_bytes = unbounded;
  std::vector<PlanGpu> gpus;
  std::vector<PlanRefusal> refusals;

  std::int32_t ranks() const { return static_cast<std::int32_t>(gpus.size()); }
  const PlanOp& op(StepRef ref) const {
    return gpus[ref.rank.index()].blocks[ref.block.index()].ops[static_cast<std::size_t>(ref.step)];
  }
  /// The chunks in the size that a rank compares with the range: that of its input, except in an AllGather.
  std::int64_t chunks_per_call(const PlanGpu& gpu) const {
    return std::max(1, collective == "allgather" ? gpu.output_chunks : gpu.input_chunks);
  }
  /// The fewest and the most on any rank. The most give a call its size.
  std::pair<std::int64_t, std::int64_t> chunk_range() const {
    const auto [fewest, most] =
        std::ranges::minmax_element(gpus, {}, [&](const PlanGpu& gpu) { return chunks_per_call(gpu); });
    return {chunks_per_call(*fewest), chunks_per_call(*most)};
  }
  std::int64_t chunks_per_call() const { return chunk_range().second; }
  std::uint64_t call_bytes(std::int64_t chunk_bytes) const {
    return static_cast<std::uint64_t>(chunk_bytes * chunks_per_call());
  }
  std::int32_t larger_buffer() const { return std::max({1, gpus.front().input_chunks, gpus.front().output_chunks}); }
  std::size_t op_count() const;
  /// "$.gpus[0].threadblocks[1].ops[2]".
  std::string path_of(StepRef ref) const;
};

/// Calls `visit(StepRef, const PlanOp&)` on every operation, by rank, block and position.
template <class Visitor>
void for_each_op(const Plan& plan, Visitor&& visit) {
  for (Rank rank(0); rank.value < plan.ranks(); ++rank.value) {
    BlockId id(0);
    for (const PlanBlock& block : plan.gpus[rank.index()].blocks) {
      tick();
      std::int32_t position = 0;
      for (const PlanOp& op : block.ops) visit(StepRef{rank, id, position++}, op);
      ++id.value;
    }
  }
}

/// Whether `holds(const PlanOp&)` for some operation.
bool any_op(const Plan& plan, const auto& holds) {
  bool found = false;
  for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) { found = found || holds(op); });
  return found;
}

/// Nothing else depends on the flag of a call, or on its half of the scratch.
inline bool has_packets(const Plan& plan) {
  return any_op(plan, [](const PlanOp& op) { return moves_packets(op.type); });
}

}  // namespace chunkproof::mscclpp
