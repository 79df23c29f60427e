// What each runtime refuses to load or launch.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/msccl/runtime.hpp"

namespace chunkproof::msccl {

/// Of the GPUs that msccl runs on.
constexpr std::int32_t warp_size = 32;

struct RuntimeLimits {
  std::size_t steps_per_block = 0;
  std::size_t blocks_per_rank = 0;
  std::int32_t channels = 0;
};

constexpr RuntimeLimits limits_of(Runtime runtime) {
  if (runtime == Runtime::msccl) return {256, 216, 32};
  return runtime == Runtime::rccl ? RuntimeLimits{64, 64, 128} : RuntimeLimits{64, 1024, 32};
}

struct Refusal {
  /// The same for every breach of one rule.
  std::string rule;
  /// The first breach, to follow "rccl refuses".
  std::string what;
  std::uint32_t line = 0;
  std::optional<StepRef> step;
  /// What the runtime takes instead.
  std::string advice;
};

/// One refusal for each rule that the schedule breaks. Needs ids that count up from 0.
std::vector<Refusal> refusals(const Schedule& schedule, Runtime runtime);

/// Whether the loaders merge `next` into the instruction of the `re` step `previous`.
bool continues_chain(const Step& previous, const Step& next);

}  // namespace chunkproof::msccl
