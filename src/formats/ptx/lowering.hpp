// From a recording to an event graph. Nothing here is trusted: the certificate checker confirms each edge that it uses.
#pragma once

#include "formats/ptx/run/events.hpp"
#include "ir/case.hpp"

namespace chunkproof::ptx {

EventGraph graph_without_waits(const Events& events);

/// Needs a recording that has ended.
Case lower(const Instance& instance, const Events& events, bool checks_outputs);

}  // namespace chunkproof::ptx
