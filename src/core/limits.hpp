// The largest files that chunkproof takes. Anything larger is refused before memory is allocated for it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace chunkproof::inline core::limits {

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

// In a family.

/// Of one expression or guard. This also bounds the depth of its tree.
constexpr std::size_t expression_characters = 256;
/// Parentheses, signs, min and max inside each other.
constexpr int expression_nesting = 16;
/// A literal, or a constant factor.
constexpr std::int64_t literal = 1'000'000'000;
/// Entries inside each other, blocks and steps together.
constexpr int entry_nesting = 8;
/// In one file.
constexpr std::size_t entries = 4096;
/// In one step's `after`.
constexpr std::size_t dependencies = 64;
constexpr std::int64_t replicas = 1024;
constexpr std::int64_t channels = 1'048'576;
/// Over all ranks of one size. An entry without a loop, or with an empty one, counts as one turn.
constexpr std::int64_t loop_turns = 67'108'864;

}  // namespace chunkproof::inline core::limits
