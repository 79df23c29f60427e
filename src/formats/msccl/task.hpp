// What there is to prove of a schedule, once its file and the caller's options are put together.
#pragma once

#include <optional>
#include <vector>

#include "core/goal.hpp"
#include "formats/msccl/runtime.hpp"
#include "formats/msccl/runtimes.hpp"
#include "formats/msccl/wiring.hpp"

namespace chunkproof::msccl {

struct ScheduleTask : Goal {
  /// One for each placement.
  std::vector<Layout> layouts;
  Wiring wiring;
  Runtimes runtimes;
};

/// Runs every check that needs no event graph, and fills `subject`. Nothing if their findings leave no schedule
/// to analyse. Throws InputError if the options do not fit the schedule.
std::optional<ScheduleTask> prepare(const Schedule& schedule, const CheckOptions& options, Subject& subject,
                                    Findings& findings);

}  // namespace chunkproof::msccl
