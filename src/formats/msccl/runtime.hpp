// The runtimes that load MSCCL XML, and how they cut a step into messages.
#pragma once

#include <cstdint>
#include <optional>

#include "core/collective.hpp"
#include "core/options.hpp"
#include "formats/msccl/schedule.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::msccl {

/// A flag counts no more tiles in one call.
constexpr std::uint64_t most_tiles = 65'536;

/// The largest `cnt` that loads, which is also the most chunks in one message.
constexpr std::int32_t largest_split = 71;

/// What msccl takes for an absent `maxBytes`. The other two refuse such a file.
constexpr std::uint64_t default_max_bytes = 128 * mib;

/// Nothing means unbounded.
inline std::optional<std::int32_t> slots_for(const Schedule& schedule, const CheckOptions& options) {
  const std::int32_t slots = options.slots.value_or(fifo_slots(schedule.protocol));
  return slots == 0 ? std::nullopt : std::optional(slots);
}

/// The bytes of one FIFO slot. Without a runtime, the smallest of the three, which hangs soonest.
std::uint64_t tile_bytes(Protocol protocol, std::optional<Runtime> runtime);

/// The call sizes that a schedule serves; no `most` means no upper end.
struct SizeRange {
  std::uint64_t least = 0;
  std::optional<std::uint64_t> most;
};

/// `max_bytes` overrides the file's. 0 is unbounded in both.
SizeRange size_range(const Schedule& schedule, std::optional<std::uint64_t> max_bytes, std::optional<Runtime> runtime);

/// How many chunks travel in one message, which depends on the size of the call.
class Splitting {
 public:
  Splitting(const Schedule& schedule, std::optional<Runtime> runtime);

  std::uint64_t message_bytes() const { return message_bytes_; }
  /// Nothing stands for the largest calls.
  std::int32_t split_at(std::optional<std::uint64_t> bytes) const;
  /// The smallest call whose messages hold at most `split` chunks.
  std::uint64_t first_size_with(std::int32_t split) const;

 private:
  std::uint64_t message_bytes_;
  std::uint64_t chunks_;
};

/// False if neither the file nor the runtime settles the placement.
bool has_placement(const Schedule& schedule, std::optional<Runtime> runtime);

/// The placements in which the schedule can be called; out of place if it has none.
std::vector<Placement> allowed_placements(const Schedule& schedule, std::optional<Runtime> runtime);

}  // namespace chunkproof::msccl
