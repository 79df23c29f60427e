#include "formats/msccl/instance.hpp"

#include "analysis/credits.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/lowering.hpp"
#include "support/parallel.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::msccl {

namespace {

constexpr Fifos open_fifos{.has_open_sends = true};

Wiring wiring_of_split(const Schedule& split) {
  Findings none;
  std::optional<Wiring> wiring = wire(split, none);
  ensure(wiring.has_value(), "helper blocks keep every partner of a send, receive or wait");
  return std::move(*wiring);
}

}  // namespace

OpenSendInstance::OpenSendInstance(const Schedule& schedule, const ScheduleTask& task, const Layout& layout,
                                   const CheckOptions& options)
    : ScheduleInstance(schedule, task, layout, open_fifos, options),
      sends_(schedule, layout),
      split_task_{static_cast<const Goal&>(task), {}, wiring_of_split(sends_.schedule())},
      split_(sends_.schedule(), split_task_, layout, open_fifos, options) {}

std::optional<Case> ScheduleInstance::lower(Findings& findings) const {
  EventGraph graph = msccl::lower(schedule_, task_.wiring, layout_);
  check_time();
  std::vector<Arc> holds = analysis::credit_arcs(graph, fifos_);
  std::array<std::optional<Linearization>, 2> runs;
  parallel_for(holds.empty() ? 1 : 2, graph.events.size() < least_events_for_threads ? 1 : options_.jobs,
               [&](std::size_t which) {
                 which == 0 ? runs[0].emplace(graph, graph.edges) : runs[1].emplace(graph, graph.edges, holds);
               });
  Case lowered{this, std::move(graph), std::move(holds), std::move(*runs[0]), std::move(runs[1])};
  if (!lowered.run_with_holds().is_complete())
    findings.add(first_hang(schedule_, layout_, lowered.graph, lowered.run, options_));
  return lowered;
}

Fifos fifos_of_largest_call(const Schedule& schedule, const CheckOptions& options) {
  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  return {slots_for(schedule, options), Splitting(schedule, options.runtime).split_at(range.most)};
}

}  // namespace chunkproof::msccl
