// A poll that hangs may be right, and the fault in the operation that was to feed it.
#pragma once

#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {

/// For a poll that no packet reaches. It also shows the writes that may have been meant for it.
Finding explain_missing_packet(const PlanNarrator& narrator, const EventGraph& graph, EventId poll);

}  // namespace chunkproof::mscclpp
