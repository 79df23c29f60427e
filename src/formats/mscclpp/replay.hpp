// A plan's interpreter for the certificate checker. Event k is move k of the execution.
#pragma once

#include <memory>

#include "formats/mscclpp/unrolling/execution.hpp"
#include "ir/replay.hpp"

namespace chunkproof::mscclpp {

/// Needs an execution without faults.
std::unique_ptr<Replay> replay_of(const Plan& plan, const Execution& execution);

}  // namespace chunkproof::mscclpp
