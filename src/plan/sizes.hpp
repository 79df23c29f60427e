// The call sizes at which a plan is checked. Sizes here are those of one chunk.
//
// Where every slice divides evenly, a plan without pipelines does the same at every size. A pipeline's size sets its
// rounds, so the sizes cover the first rounds, the deepest semaphore twice over, and the wrap of a shared scratch.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "plan/plan.hpp"

namespace chunkproof {

struct PlanSizes {
  /// A multiple of `grain` divides evenly into slices, and one of `step` also into rounds.
  std::int64_t grain = 0;
  std::int64_t step = 0;
  /// In ascending order.
  std::vector<std::int64_t> to_check;
  /// Set if the range goes on past this size, at which scratch that no pipeline wraps fills the shared area.
  std::optional<std::int64_t> scratch_limit;
};

/// `max_bytes` is the largest call. Throws Undecided if no size within the limits divides evenly.
PlanSizes sizes_of(const Plan& plan, std::uint64_t max_bytes);

/// Those of the longest pipeline; nothing if there is none.
std::optional<std::int64_t> most_rounds(const Plan& plan, std::int64_t chunk_bytes);

}  // namespace chunkproof
