// The largest families that chunkproof takes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace chunkproof::limits {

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

}  // namespace chunkproof::limits
