// A run that hangs, told as a cycle of steps and why each of them waits.
#pragma once

#include "core/finding.hpp"
#include "formats/msccl/schedule.hpp"
#include "ir/linearization.hpp"

namespace chunkproof::msccl {

/// `run` is a run of `edges`, which are the graph's under `fifos`. The interpreter has replayed the result.
Finding explain_wait_cycle(const Schedule& schedule, const Layout& layout, const EventGraph& graph,
                           const Precedence& edges, const Linearization& run, const Fifos& fifos,
                           std::optional<std::uint64_t> from_bytes);

}  // namespace chunkproof::msccl
