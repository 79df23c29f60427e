// The largest schedules that chunkproof takes. Anything larger is refused before memory is allocated for it.
#pragma once

#include <cstdint>

namespace chunkproof::limits {

constexpr std::int64_t ranks = 65'536;
/// In one buffer.
constexpr std::int64_t chunks = 16'777'216;
/// In all buffers of all ranks.
constexpr std::int64_t total_chunks = 33'554'432;
/// One step's `cnt`.
constexpr std::int64_t count = 65'536;
/// The sum of `cnt` over all steps.
constexpr std::int64_t total_count = 33'554'432;
/// One chunk of a plan, which keeps every address within 64 bits.
constexpr std::int64_t chunk_bytes = std::int64_t{1} << 36;

}  // namespace chunkproof::limits
