#include "check/racy_runs.hpp"

#include <algorithm>

namespace chunkproof::check {

namespace {

constexpr std::size_t most_racy_events = 1500;
constexpr std::size_t most_racy_accesses = 64;
constexpr unsigned effort_behind_races = 3'000'000;

}  // namespace

bool fits_whole_question(const EventGraph& graph, const std::vector<EventId>& events, std::size_t most,
                         std::size_t most_accesses) {
  if (events.size() > most) return false;
  std::vector<std::size_t> accesses(graph.cell_count);
  return std::ranges::none_of(events, [&](EventId event) {
    return graph[event].cell && ++accesses[graph[event].cell->index()] > most_accesses;
  });
}

encodings::Answer<std::vector<EventId>> find_other_run(const Model& model, const std::vector<CellId>& outputs,
                                                       const std::function<Sum(CellId)>& expected, QueryLog& queries) {
  std::vector<EventId> seeds;
  for (const CellId cell : outputs) {
    if (const Maybe<EventId> store = model.values.final_writer(cell)) seeds.push_back(*store);
  }
  const std::vector<EventId> events = analysis::connected_to(model.graph, seeds);
  if (!fits_whole_question(model.graph, events, most_racy_events, most_racy_accesses)) return {};

  std::vector<analysis::Demand> demands;
  demands.reserve(outputs.size());
  for (const CellId cell : outputs) demands.push_back({cell, expected(cell)});
  const RunQuery query = analysis::run_slice(model.graph, model.graph.edges, events, demands);
  const auto answer = queries.ask(
      "whole", [&](const SolverCall& call) { return encodings::find_wrong_run(query, effort_behind_races, call); });
  if (answer.status != encodings::Status::sat) return {answer.status};

  std::vector<EventId> order;
  order.reserve(model.graph.events.size());
  for (const std::uint32_t event : answer.model) order.push_back(events[event]);
  for (const EventId event : model.run.order()) {
    if (!std::ranges::binary_search(events, event)) order.push_back(event);
  }
  const Linearization found(order, model.graph.events.size());
  for (const EventId event : events) {
    for (const Edge& edge : model.graph.edges.into(event))
      ensure(found.position(edge.from) < found.position(event), "the order that Z3 finds respects every edge");
  }
  return {answer.status, std::move(order)};
}

}  // namespace chunkproof::check
