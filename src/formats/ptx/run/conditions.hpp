// When one recorded run stands for all.
//
// The order of events is program order, meetings, launches and kernel ends, and the edges from writes to the waits that
// need them. The shared checker shows that this orders each write with the generation before it, and each load that
// matters with the writes around it. This file checks what is left:
//
//   - From its first state, with each look giving any value of its window, a wait ends only in the recorded state. The
//     window of a ticket is that of its atomic, which commutes with other additions as one with no result does.
//   - No state of a wait can come again on late values alone.
//   - An edge from an event to a wait holds: without that event and what follows it, the wait cannot end.
//   - Each arrival at a barrier with a count follows the round before.
//
// Take the first step of any run that differs from the recording or breaks an edge. Up to there, the events that have
// happened are closed under the order. So a load reads its recorded value, a look sees one of its window, a wait ends
// in the recorded state and after the sources of its edges, and a barrier joins the recorded threads. There is no such
// step. An edge may thus rest on other edges, and on itself, without a circle.
//
// If a run is stuck, take the first action of the recording that it lacks. All before that have happened, so it is a
// wait that sees only late values, and it ends from whichever state it is in.
#pragma once

#include <string>
#include <vector>

#include "formats/ptx/run/windows.hpp"

namespace chunkproof::ptx {

/// Why the recording may not stand for all runs.
struct Doubt {
  std::string reason;
  /// The wait that may end otherwise, or never.
  Maybe<RecordId> wait;
  bool may_end_otherwise = false;
};

/// Whether the wait can end in any way under the premise. True where that is too much to explore.
bool can_end(const Events& events, RecordId wait, const Orders& orders, const Windows::Premise& premise);

/// Whether `event` happens before the wait passes, in every run.
bool is_awaited(const Events& events, RecordId wait, EventId event, const Orders& orders);

/// Needs a recording that has ended. An output that is not followed is among them if `checks_outputs`.
std::vector<Doubt> doubts_about(const Events& events, const Orders& orders, bool checks_outputs);

}  // namespace chunkproof::ptx
