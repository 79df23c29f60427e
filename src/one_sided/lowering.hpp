// An execution as an event graph, with event k for move k.
//
// A rank's launch precedes its blocks, and its return follows them and precedes its next launch. Between two block-wide
// syncs only a thread group's own moves are ordered. Signals, semaphores and port queues become counters, of which
// analysis/counters.hpp turns into edges whatever it can.
#pragma once

#include <functional>

#include "ir/event_graph.hpp"
#include "one_sided/execution.hpp"

namespace chunkproof::inline one_sided {

/// Gives the number of blocks that a step waits for at its barrier.
using BarrierSizes = std::function<std::int32_t(StepRef)>;

EventGraph event_graph_of(const Execution& execution, const BarrierSizes& barrier_size);

/// In a large call every thread has a part in every lane, so a thread that waits holds up the block's later lanes,
/// and a poll holds up everything. That depends on the size, so it counts for deadlock and never against a race.
std::vector<Arc> holds_of(const Execution& execution);

}  // namespace chunkproof::inline one_sided
