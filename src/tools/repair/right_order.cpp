#include "tools/repair/right_order.hpp"

#include <algorithm>

#include "analysis/race_scan.hpp"
#include "analysis/slices.hpp"
#include "encodings/solver.hpp"
#include "formats/msccl/lowering.hpp"

namespace chunkproof::repair {
namespace {

constexpr std::size_t most_events_to_order = 5000;
constexpr unsigned effort_to_order = 30'000'000;

std::optional<Linearization> right_run(const Diagnosis& diagnosis, const EventGraph& graph, const Deadline& deadline) {
  if (diagnosis.dry_run().play().distance == 0) return Linearization(graph, graph.edges);
  if (graph.events.size() > most_events_to_order) return std::nullopt;
  const Layout& layout = diagnosis.task().layouts.front();
  const Specification specification = diagnosis.task().specification(layout);
  std::vector<analysis::Demand> demands;
  for (const Specification::Output& output : specification.outputs())
    demands.push_back({output.cell(layout), specification.sum(output.goal)});
  std::vector<EventId> events;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) events.push_back(event);
  const auto order =
      encodings::find_right_run(run_slice(graph, graph.edges, events, demands), effort_to_order, {deadline});
  if (order.status != encodings::Status::sat) return std::nullopt;
  std::ranges::transform(order.model, events.begin(), [](std::uint32_t event) { return EventId(event); });
  return Linearization(std::move(events), graph.events.size());
}

}  // namespace

std::vector<Edit> waits_of_a_right_run(const Diagnosis& diagnosis, const Deadline& deadline) {
  const msccl::ScheduleTask& task = diagnosis.task();
  const std::optional<Linearization> run =
      right_run(diagnosis, lower(diagnosis.schedule(), task.wiring, task.layouts.front()), deadline);
  if (!run) return {};
  std::set<Diagnosis::StepPair> pairs;
  for (const Layout& layout : task.layouts) {
    const EventGraph graph = lower(diagnosis.schedule(), task.wiring, layout);
    for (const Conflict& race : analysis::scan_for_races(graph, *run, deadline).races)
      pairs.emplace(graph.step(race.later), graph.step(race.earlier));
  }
  std::vector<Edit> waits;
  waits.reserve(pairs.size());
  for (const auto& [waiter, awaited] : pairs) waits.push_back(add_wait(diagnosis.schedule(), waiter, awaited));
  return waits;
}

}  // namespace chunkproof::repair
