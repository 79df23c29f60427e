// What each runtime refuses to load or launch.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/msccl/runtime.hpp"
#include "support/byte_size.hpp"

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

/// No GPU that these runtimes run on has more memory.
constexpr std::uint64_t largest_buffer_bytes = 192 * gib;
constexpr int most_peers_per_channel = 32;

/// msccl reads so many files, and ignores the others.
constexpr std::size_t most_msccl_files = 4;

struct Refusal {
  /// The same for every breach of one rule.
  std::string rule;
  /// The first breach, to follow "rccl refuses".
  std::string what;
  std::uint32_t line = 0;
  std::optional<StepRef> step;
  /// What the runtime takes instead.
  std::string advice;
  /// The loader does not notice, and the runtime goes wrong later.
  bool is_silent = false;
  /// The ranks that break the rule. Empty if all do.
  std::set<Rank> ranks;
};

/// One refusal for each rule that the schedule breaks. Needs ids that count up from 0.
std::vector<Refusal> refusals(const Schedule& schedule, Runtime runtime);

/// Whether the loaders merge `next` into the instruction of the `re` step `previous`.
bool continues_chain(const Step& previous, const Step& next);

}  // namespace chunkproof::msccl
