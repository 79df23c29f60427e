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

namespace chunkproof::inline core {

/// The runtimes that load MSCCL XML.
enum class Runtime : std::uint8_t { msccl, rccl, azure };
constexpr Names<Runtime, 3> runtime_names{{"msccl", "rccl", "azure"}};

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
  /// No user sees the findings, so Z3 is not asked whether a race can change an output.
  bool is_trial = false;

  /// Receives each distinct query that Z3 answers, with a name that is unique within the check.
  std::function<void(const std::string& name, const std::string& script)> on_query;
  std::function<void(std::string_view stage)> on_stage;
};

/// For one of the many checks of a search.
inline CheckOptions for_trial(CheckOptions options) {
  options.engine = Engine::graph;
  options.is_trial = true;
  options.on_stage = {};
  return options;
}

}  // namespace chunkproof::inline core
