#include "obligations/whole.hpp"

#include <algorithm>

#include "analysis/conflicts.hpp"
#include "analysis/slices.hpp"
#include "support/lists.hpp"

namespace chunkproof::obligations {

namespace {

// Behind a race the question is only an extra, so it gets a fraction of a second. Asked for by name, it gets minutes.
constexpr std::size_t most_racy_events = 1500;
constexpr std::size_t most_racy_accesses = 64;
constexpr unsigned effort_behind_races = 3'000'000;
constexpr std::size_t most_whole_events = 4000;
constexpr std::size_t most_whole_accesses = 100;
constexpr unsigned whole_effort = 100'000'000;
constexpr const char* too_hard = "Z3 gave up on the whole question; the default engine takes larger files";

/// The whole question is cubic in the accesses to one cell.
bool fits_whole_question(const EventGraph& graph, const std::vector<EventId>& events, std::size_t most,
                         std::size_t most_accesses) {
  if (events.size() > most) return false;
  std::vector<std::size_t> accesses(graph.cell_count);
  return std::ranges::none_of(events, [&](EventId event) {
    return graph[event].cell && ++accesses[graph[event].cell->index()] > most_accesses;
  });
}

std::vector<EventId> all_events(const EventGraph& graph) {
  std::vector<EventId> events;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) events.push_back(event);
  if (fits_whole_question(graph, events, most_whole_events, most_whole_accesses)) return events;
  throw Undecided(
      fmt::format("--engine whole takes at most {} and {} accesses to a chunk; the default engine takes larger files",
                  counted(most_whole_events, "event"), most_whole_accesses));
}

encodings::Answer<encodings::Events> ask_whole(decltype(&encodings::find_run) find, const RunQuery& query,
                                               unsigned most_effort, encodings::QueryLog& queries) {
  return queries.ask("whole", [&](const encodings::SolverCall& call) { return find(query, most_effort, call); });
}

}  // namespace

encodings::Answer<std::vector<EventId>> find_other_run(const Model& model, const std::vector<CellId>& outputs,
                                                       const std::function<Sum(CellId)>& expected,
                                                       encodings::QueryLog& queries) {
  std::vector<EventId> seeds;
  for (const CellId cell : outputs) {
    if (const Maybe<EventId> store = model.values.final_writer(cell)) seeds.push_back(*store);
  }
  const std::vector<EventId> events = analysis::connected_to(model.graph, seeds);
  if (!fits_whole_question(model.graph, events, most_racy_events, most_racy_accesses)) return {};

  const auto demands = transformed(outputs, [&](CellId cell) { return analysis::Demand{cell, expected(cell)}; });
  const RunQuery query = analysis::run_slice(model.graph, model.graph.edges, events, demands);
  const auto answer = ask_whole(encodings::find_wrong_run, query, effort_behind_races, queries);
  if (answer.status != encodings::Status::sat) return {answer.status};

  std::vector<EventId> order = transformed(answer.model, [&](std::uint32_t event) { return events[event]; });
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

bool whole_has_cycle(const Case& lowered, encodings::QueryLog& queries) {
  const RunQuery query =
      analysis::run_slice(lowered.graph, with_arcs(lowered.graph.edges, lowered.holds), all_events(lowered.graph), {});
  return !ask_whole(encodings::find_run, query, whole_effort, queries).is_sat(too_hard);
}

bool whole_can_go_wrong(const Model& model, encodings::QueryLog& queries) {
  const std::vector<analysis::Demand> demands = analysis::demands_of(model.specification, model.layout);
  RunQuery query = analysis::run_slice(model.graph, model.graph.edges, all_events(model.graph), demands);
  for (const Conflict& pair : analysis::conflicts_along(model.graph, model.run))
    query.pairs.emplace_back(pair.earlier.index(), pair.later.index());
  return ask_whole(encodings::find_wrong_run, query, whole_effort, queries).is_sat(too_hard);
}

}  // namespace chunkproof::obligations
