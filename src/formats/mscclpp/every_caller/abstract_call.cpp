#include "formats/mscclpp/every_caller/abstract_call.hpp"

#include <algorithm>

#include "analysis/counters.hpp"
#include "analysis/credits.hpp"
#include "formats/mscclpp/lowering.hpp"

namespace chunkproof {

AbstractCall::AbstractCall(const Plan& plan, Execution unrolled) : execution(std::move(unrolled)) {
  if (!execution.faults.empty()) return;
  graph = lower(plan, execution);
  const auto is_unbalanced = [](const Counter& counter) {
    return (counter.kind == CounterKind::count || counter.kind == CounterKind::semaphore) &&
           counter.posts.size() != counter.takes.size();
  };
  if (std::ranges::any_of(graph.counters, is_unbalanced)) return;
  holds = holds_of(execution);
  Witness first = run_with_counters(graph, with_arcs(graph.edges, holds));
  if (!first.is_complete()) return;
  settle_counters(graph, first);
  run = std::move(first);
}

bool AbstractCall::has_fixed_waits() const {
  return std::ranges::all_of(
      graph.counters, [](const Counter& counter) { return counter.kind == CounterKind::queue || counter.is_layered; });
}

}  // namespace chunkproof
