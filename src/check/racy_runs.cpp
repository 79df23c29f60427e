#include "check/racy_runs.hpp"

#include <algorithm>

namespace chunkproof::check {
namespace {

constexpr std::size_t most_racy_events = 1500;
constexpr unsigned effort_behind_races = 3'000'000;
/// The encoding is cubic in the accesses to one cell.
constexpr std::size_t most_racy_accesses = 64;

bool is_small(const EventGraph& graph, const std::vector<EventId>& events) {
  if (events.size() > most_racy_events) return false;
  std::vector<std::size_t> accesses(graph.cell_count);
  return std::ranges::none_of(events, [&](EventId event) {
    return graph[event].cell && ++accesses[graph[event].cell->index()] > most_racy_accesses;
  });
}

}  // namespace

OtherRun RacyRuns::find(const Model& model, const std::vector<CellId>& outputs,
                        const std::function<Sum(CellId)>& expected) {
  std::vector<EventId> seeds;
  for (const CellId cell : outputs) {
    if (const Maybe<EventId> store = model.values.final_writer(cell)) seeds.push_back(*store);
  }
  const std::vector<EventId> events = analysis::connected_to(model.graph, seeds);
  if (!is_small(model.graph, events)) return {};

  std::vector<analysis::Demand> demands;
  demands.reserve(outputs.size());
  for (const CellId cell : outputs) demands.push_back({cell, expected(cell)});
  const encodings::RunAnswer answer = queries_.ask("whole", [&](const SolverCall& call) {
    return encodings::find_wrong_run(analysis::run_slice(model.graph, model.graph.edges, events, demands),
                                     effort_behind_races, call);
  });
  ensure(answer.outcome != encodings::RunAnswer::Outcome::no_run, "a graph without cycles has a run");

  OtherRun run{answer.outcome};
  if (answer.outcome != encodings::RunAnswer::Outcome::wrong_output) return run;
  for (const std::uint32_t event : answer.order) run.order.push_back(events[event]);
  for (const EventId event : model.run.order()) {
    if (!std::ranges::binary_search(events, event)) run.order.push_back(event);
  }
  const Linearization found(run.order, model.graph.events.size());
  for (const EventId event : events) {
    for (const Edge& edge : model.graph.edges.into(event)) {
      ensure(found.position(edge.from) < found.position(event), "the order that Z3 finds respects every edge");
    }
  }
  return run;
}

}  // namespace chunkproof::check
