// Which bytes each data operation reads and writes in a call of one size. This follows the executor's own address
// arithmetic, also where that is not what the operation's name suggests.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/plan.hpp"
#include "schedule/layout.hpp"

namespace chunkproof {

/// Where some bytes begin. A packet is as large again as its payload, and packets are counted in payload bytes.
struct Address {
  Rank rank;
  Buffer buffer = Buffer::input;
  bool is_packets = false;
  std::int64_t byte = 0;
};

/// Adds up its sources element by element, and writes that to each destination; both lists are in program order.
struct Transfer {
  /// Elements of different widths are dealt to the threads differently.
  enum class Width : std::uint8_t { plain, packet, multicast };

  std::vector<Address> sources;
  std::vector<Address> destinations;
  std::int64_t bytes = 0;
  Width width = Width::plain;
};

/// One run of an operation.
struct Turn {
  StepRef step;
  std::int32_t call = 0;
  /// Only inside a pipeline.
  std::int32_t round = 0;

  auto operator<=>(const Turn&) const = default;
};

/// A turn reaches past the end of a buffer.
struct Overrun {
  Turn turn;
  Location first;
  bool is_packets = false;
};

/// With reuse_resources, the most room that a chunk of `gpu`'s scratch gets. A pipeline goes round in it.
std::int64_t ring_bytes(const Plan& plan, const PlanGpu& gpu);

/// How often a pipeline's body runs.
std::int64_t rounds_of(const PlanOp::Loop& loop, std::int64_t chunk_bytes);

class Addressing {
 public:
  Addressing(const Plan& plan, const std::vector<BufferSizes>& sizes, Placement placement, std::int64_t chunk_bytes)
      : plan_(plan), sizes_(sizes), placement_(placement), chunk_bytes_(chunk_bytes) {}

  std::int64_t chunk_bytes() const { return chunk_bytes_; }
  /// The chunk that a byte of `rank`'s scratch lies in, whichever half is in use.
  std::int32_t scratch_chunk_at(Rank rank, std::int64_t byte) const;

  /// A queued operation has one for each destination. `unit_bytes` is that of the enclosing pipeline, if any.
  std::vector<Transfer> transfers_of(const Turn& turn, std::optional<std::int64_t> unit_bytes);

  /// Those met so far. Their transfers are left out.
  const std::vector<Overrun>& overruns() const { return overruns_; }

 private:
  class Operation;

  std::int64_t scratch_stride(Rank rank) const;
  std::int64_t scratch_bytes(Rank rank) const;
  /// Where the second half of a double scratch begins.
  std::int64_t second_half(Rank rank) const;

  const Plan& plan_;
  const std::vector<BufferSizes>& sizes_;
  Placement placement_;
  std::int64_t chunk_bytes_;
  std::vector<Overrun> overruns_;
};

}  // namespace chunkproof
