// Whether one step comes before another, judged on every pair of their events.
#pragma once

#include "ir/linearization.hpp"
#include "ir/narrator.hpp"
#include "tools/why/answer.hpp"

namespace chunkproof::why {

struct StepEvents {
  StepRef step;
  /// Those that do something, in any call. Coming to a wait is not among them.
  std::vector<EventId> events;
};

/// Needs a graph whose matching is fixed. Order is judged in the first call, and conflicts in all.
Ordering order_of(const Narrator& narrator, const Layout& layout, const EventGraph& graph, const Linearization& run,
                  const StepEvents& one, const StepEvents& other);

/// Whether the edges alone put all of `from` before all of `to`.
bool wholly_precedes(const EventGraph& graph, const Linearization& run, const StepEvents& from, const StepEvents& to);

}  // namespace chunkproof::why
