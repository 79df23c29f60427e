// What a file of either format holds.
#pragma once

#include <variant>

#include "formats/mscclpp/plan.hpp"

namespace chunkproof {

using Program = std::variant<Schedule, Plan>;

inline std::int32_t ranks_of(const Program& program) {
  const Plan* plan = std::get_if<Plan>(&program);
  return plan != nullptr ? plan->ranks() : std::get<Schedule>(program).ranks;
}

/// How finely it divides its buffers: a schedule's nchunksperloop, or the chunks of a plan's larger buffer.
inline std::int32_t chunks_of(const Program& program) {
  const Plan* plan = std::get_if<Plan>(&program);
  return plan != nullptr ? plan->larger_buffer() : std::get<Schedule>(program).chunks_per_loop;
}

}  // namespace chunkproof
