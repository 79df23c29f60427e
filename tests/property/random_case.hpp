// Small random schedules, most of them right or nearly so.
#pragma once

#include <cstdint>

#include "core/options.hpp"

namespace chunkproof::property {

struct Case {
  Schedule schedule;
  CheckOptions options;
};

/// Compiles a random sequence of copies and reductions, specifies what that sequence computes, and then for
/// about half of the seeds mutates the schedule.
Case random_case(std::uint64_t seed);

}  // namespace chunkproof::property
