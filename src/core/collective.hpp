// The collectives that chunkproof knows by name.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "support/names.hpp"

namespace chunkproof::inline core {

enum class Collective : std::uint8_t {
  allreduce,
  allgather,
  reducescatter,
  alltoall,
  broadcast,
  reduce,
  gather,
  scatter
};
constexpr Names<Collective, 8> collective_names{
    {"allreduce", "allgather", "reducescatter", "alltoall", "broadcast", "reduce", "gather", "scatter"}};

/// Takes any case, and `_` or `-` between words.
inline std::optional<Collective> collective_named(std::string_view spelling) {
  std::string letters = lower_case(trimmed(spelling));
  std::erase_if(letters, [](char character) { return character == '_' || character == '-'; });
  return collective_names.find(letters);
}

/// Only the root has the larger buffer.
constexpr bool has_one_root_buffer(std::optional<Collective> collective) {
  return collective == Collective::gather || collective == Collective::scatter;
}

constexpr bool has_root(Collective collective) {
  return collective == Collective::broadcast || collective == Collective::reduce || has_one_root_buffer(collective);
}

enum class Placement : std::uint8_t { in_place, out_of_place };
constexpr Names<Placement, 2> placement_names{{"in-place", "out-of-place"}};

}  // namespace chunkproof::inline core
