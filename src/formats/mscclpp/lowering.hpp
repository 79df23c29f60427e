// An unrolled plan as an event graph, with event k for move k.
//
// Between two block-wide syncs only a thread group's own moves are ordered. Signals, semaphores and port queues become
// counters, of which analysis/counters.hpp turns into edges whatever it can.
#pragma once

#include "formats/mscclpp/unrolling/execution.hpp"
#include "ir/event_graph.hpp"

namespace chunkproof::mscclpp {

EventGraph lower(const Plan& plan, const Execution& execution);

/// In a large call every thread has a part in every lane, so a thread that waits holds up the block's later lanes,
/// and a poll holds up everything. That depends on the size, so it counts for deadlock and never against a race.
std::vector<Arc> holds_of(const Execution& execution);

inline MoveId move_of(EventId event) {
  return MoveId(event.value);
}

}  // namespace chunkproof::mscclpp
