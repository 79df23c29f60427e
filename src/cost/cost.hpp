// What one call costs in the model. Times are in seconds from the launch, and bandwidths in bytes a second.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/steps.hpp"

namespace chunkproof::cost {

/// How a step's own format shows it.
struct StepLabel {
  std::string name;
  std::uint32_t line = 0;
};

/// One step's work on one tile, or in one round of a plan's pipeline.
struct TimedStep {
  StepRef ref;
  std::uint32_t tile = 0;
  double start = 0;
  double end = 0;
  StepLabel label;
};

/// What a link or a thread block does in a call.
struct Occupancy {
  std::string name;
  double bytes = 0;
  /// The share of the call's time in which it is busy.
  double utilisation = 0;
};

struct Cost {
  std::uint64_t bytes = 0;
  double seconds = 0;
  /// Nothing if the call takes no time. The bus bandwidth and the bound also need a known collective.
  std::optional<double> algorithm_bandwidth;
  std::optional<double> bus_bandwidth;
  std::optional<double> lower_bound;
  std::optional<Occupancy> busiest_link;
  /// Nothing where blocks have no cap.
  std::optional<Occupancy> busiest_block;

  /// In a plan, the rounds of its longest pipeline.
  std::uint64_t tiles = 1;
  /// If fewer than `tiles`, `seconds` is extrapolated, and the steps below are those of a call of this many tiles.
  std::uint32_t simulated_tiles = 1;
  /// First to last. Each step is the last that the next had to wait for.
  std::vector<TimedStep> critical_path;
  /// Only where asked for: the earliest steps by start, and how many later ones are left out.
  std::vector<TimedStep> timeline;
  std::size_t steps_left_out = 0;

  std::optional<double> ratio_to_bound() const {
    return lower_bound ? std::optional(seconds / *lower_bound) : std::nullopt;
  }
};

/// How much of a Cost to work out.
enum class Detail : std::uint8_t { summary, timeline };

}  // namespace chunkproof::cost
