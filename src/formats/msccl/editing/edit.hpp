// Edits that keep every wait on the step that it meant.
#pragma once

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// Puts `step` before the one now at `at`.
void insert_step(Schedule& schedule, StepRef at, const Step& step);

/// Waits for the erased step pass to the one that follows it.
void erase_step(Schedule& schedule, StepRef at);

/// Exchanges the step at `at` with the next.
void swap_steps(Schedule& schedule, StepRef at);

}  // namespace chunkproof::msccl
