// A simulated call in Chrome's trace-event format, which Perfetto opens: a process for each rank, and a thread for
// each block.
#pragma once

#include <string>

#include "cost/cost.hpp"

namespace chunkproof::cost {

/// Needs a cost that was worked out with Detail::timeline.
std::string timeline_json(const Cost& cost);

}  // namespace chunkproof::cost
