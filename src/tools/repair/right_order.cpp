// Where many waits are missing, no single one mends a sum, so trying them one by one cannot tell which way a race
// should go. One run that leaves every output right tells that for all races at once.
#include <algorithm>

#include "analysis/slices.hpp"
#include "encodings/solver.hpp"
#include "tools/repair/diagnosis.hpp"

namespace chunkproof::repair {
namespace {

constexpr std::size_t most_events_to_order = 5000;
constexpr unsigned effort_to_order = 30'000'000;

std::optional<Linearization> right_run(const Case& lowered) {
  const EventGraph& graph = lowered.graph;
  if (graph.events.size() > most_events_to_order) return std::nullopt;
  const auto demands = analysis::demands_of(lowered.instance->specification(), lowered.instance->layout());
  std::vector<EventId> events;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) events.push_back(event);
  const auto order = encodings::find_right_run(run_slice(graph, graph.edges, events, demands), effort_to_order, {});
  if (order.status != encodings::Status::sat) return std::nullopt;
  std::ranges::transform(order.model, events.begin(), [](std::uint32_t event) { return EventId(event); });
  return Linearization(std::move(events), graph.events.size());
}

}  // namespace

std::vector<Edit> waits_of_a_right_run(const Diagnosis& diagnosis) {
  const Case& first = diagnosis.cases().front();
  const std::optional<Linearization> run = diagnosis.has_right_first_run() ? first.run : right_run(first);
  if (!run) return {};
  std::set<std::pair<StepRef, StepRef>> by_waiter;
  for (const auto& [earlier, later] : races_along(*run, diagnosis.cases())) by_waiter.emplace(later, earlier);
  std::vector<Edit> waits;
  waits.reserve(by_waiter.size());
  for (const auto& [later, earlier] : by_waiter) waits.push_back(diagnosis.editor().order(earlier, later).value());
  return waits;
}

}  // namespace chunkproof::repair
