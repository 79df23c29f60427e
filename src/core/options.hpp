// What a caller can ask of a check.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/result.hpp"
#include "core/specification.hpp"
#include "formats/msccl/runtime.hpp"

namespace chunkproof {

/// Above this many steps, a check that names no engine uses the graph engine.
constexpr std::size_t most_steps_for_smt = 250'000;

struct CheckOptions {
  /// What the schedule must compute, over what its file says. At most one of these three is set.
  std::optional<Collective> collective;
  std::optional<Mapping> mapping;
  bool safety_only = false;
  std::optional<Rank> root;
  std::optional<Placement> placement;

  /// 0 is unbounded, in both.
  std::optional<std::uint64_t> max_bytes;
  std::optional<std::int32_t> slots;
  std::optional<Runtime> runtime;
  /// What a plan's callers promise.
  bool assumes_same_size = false;
  bool assumes_even_sizes = false;
  /// What the machine offers.
  std::optional<std::int32_t> resident_blocks;
  std::optional<std::int32_t> ranks_per_node;

  std::set<Kind> allowed;
  bool strict = false;

  std::optional<Engine> engine;
  /// For each file.
  std::optional<double> timeout_seconds;
  unsigned jobs = 1;

  /// Receives each distinct query that Z3 answers, with a name that is unique within the check.
  std::function<void(const std::string& name, const std::string& script)> on_query;
  std::function<void(std::string_view stage)> on_stage;
};

class Findings;
class Prover;
struct Model;

/// Judges the outputs of one placement, or of a plan at one size, which every run leaves alike.
using OutputJudge = std::function<void(const Model&, Prover&, Findings&)>;

/// Nothing means unbounded.
inline std::optional<std::int32_t> slots_for(const Schedule& schedule, const CheckOptions& options) {
  const std::int32_t slots = options.slots.value_or(fifo_slots(schedule.protocol));
  return slots == 0 ? std::nullopt : std::optional(slots);
}

}  // namespace chunkproof
