// What a caller may do that a schedule does not expect: keep its input, pass null, or name another root.
#pragma once

#include <vector>

#include "core/findings.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::msccl {

void check_inputs_kept(const Schedule& schedule, const std::vector<BufferSizes>& sizes, Placement placement,
                       Findings& findings);

/// Away from the root, the output of a Reduce and the input of a Broadcast may be null.
void check_null_buffers(const Schedule& schedule, const ScheduleTask& task, Findings& findings);

/// A runtime picks the file whatever root the caller names. Needs a schedule that is right for the task's root.
void check_other_roots(const Schedule& schedule, const ScheduleTask& task, Findings& findings);

}  // namespace chunkproof::msccl
