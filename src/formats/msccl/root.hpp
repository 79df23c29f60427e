// No file names its root, so the one that fits best is chosen. A poor choice can only fail the proof.
#pragma once

#include "formats/msccl/task.hpp"

namespace chunkproof::msccl {

/// Only the root has a gather's output or a scatter's input. Rank 0 for any other collective.
Rank root_by_buffer_use(const Schedule& schedule, std::optional<Collective> collective);

inline bool root_shows_in_values(const Goal& goal) {
  return goal.collective == Collective::broadcast || goal.collective == Collective::reduce;
}

/// The root of a broadcast or reduce under which the most outputs are right.
Rank root_by_values(const Schedule& schedule, const ScheduleTask& task);

}  // namespace chunkproof::msccl
