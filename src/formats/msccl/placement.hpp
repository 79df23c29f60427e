// Where a file names no placement, the one that fits best is chosen. The verdict names it and claims no other, so a
// poor choice can only fail the proof.
#pragma once

#include "formats/msccl/runtime.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::msccl {

/// Out of place unless the schedule has fewer faults in place. `goal` needs the root that `sizes` were made for.
Placement placement_by_faults(const Schedule& schedule, const Goal& goal, const std::vector<BufferSizes>& sizes,
                              const CheckOptions& options);

}  // namespace chunkproof::msccl
