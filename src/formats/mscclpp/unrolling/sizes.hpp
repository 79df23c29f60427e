// The call sizes that a plan's proof covers. Sizes here are those of one chunk.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/mscclpp/unrolling/flows.hpp"
#include "support/arithmetic.hpp"

namespace chunkproof::mscclpp {

struct PlanSizes {
  /// What the executor runs out of.
  enum class Limit : std::uint8_t { none, offsets, rounds, shared_scratch };

  /// The multiples of the plan's alignment between these.
  std::int64_t least = 0;
  std::int64_t most = 0;
  /// Set if the range that was asked for goes on past `most`.
  Limit limit = Limit::none;
  /// The limit lies below every size of the range, so `most` is only a size to look at.
  bool fits_nothing = false;

  /// A multiple of `grain` divides evenly into slices of whole words, and one of `step` also into rounds.
  std::int64_t grain = 0;
  std::int64_t step = 0;
  /// The smallest multiple of `grain`, or else the smallest size.
  std::int64_t first = 0;
};

/// `max_bytes` is the largest call. Throws Undecided if no size within the limits divides evenly.
PlanSizes sizes_of(const Plan& plan, const Flows& flows, Placement placement, std::uint64_t max_bytes);

/// The smallest that every rank takes.
std::int64_t least_chunk_bytes(const Plan& plan);

/// Whether all slices of an operand are equal, and each pipeline has one round or only whole ones.
Condition divides_evenly(const Plan& plan, const Amount& chunk_bytes);

/// In ascending order: the first size, and even ones with the first few rounds, with the rounds that a rank's
/// semaphores can buffer and twice as many, with `rounds` if given, and at and past the wrap of a reused scratch.
std::vector<std::int64_t> telling_sizes(const Plan& plan, const PlanSizes& sizes, std::int64_t rounds = 0);

/// Those of the longest pipeline; nothing if there is none.
std::optional<std::int64_t> most_rounds(const Plan& plan, std::int64_t chunk_bytes);

}  // namespace chunkproof::mscclpp
