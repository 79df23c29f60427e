#include "check/whole.hpp"

#include "analysis/conflicts.hpp"
#include "check/racy_runs.hpp"

namespace chunkproof::check {

namespace {

constexpr std::size_t most_whole_events = 4000;
constexpr std::size_t most_whole_accesses = 100;
constexpr unsigned whole_effort = 100'000'000;
constexpr const char* too_hard = "Z3 gave up on the whole question; the default engine takes larger files";

std::vector<EventId> all_events(const EventGraph& graph) {
  std::vector<EventId> events;
  events.reserve(graph.events.size());
  while (events.size() < graph.events.size()) events.emplace_back(events.size());
  if (fits_whole_question(graph, events, most_whole_events, most_whole_accesses)) return events;
  throw Undecided(
      fmt::format("--engine whole takes at most {} and {} accesses to a chunk; the default engine takes larger files",
                  counted(most_whole_events, "event"), most_whole_accesses));
}

}  // namespace

bool whole_has_cycle(const Case& lowered, QueryLog& queries) {
  const RunQuery query =
      analysis::run_slice(lowered.graph, with_arcs(lowered.graph.edges, lowered.holds), all_events(lowered.graph), {});
  return !queries.ask("whole", [&](const SolverCall& call) { return encodings::find_run(query, whole_effort, call); })
              .is_sat(too_hard);
}

bool whole_can_go_wrong(const Model& model, QueryLog& queries) {
  std::vector<analysis::Demand> demands;
  for (const Specification::Output& output : model.specification.outputs())
    demands.push_back({output.cell(model.layout), model.specification.sum(output.goal)});
  RunQuery query = analysis::run_slice(model.graph, model.graph.edges, all_events(model.graph), demands);
  for (const Conflict& pair : analysis::conflicts_along(model.graph, model.run))
    query.pairs.emplace_back(pair.earlier.index(), pair.later.index());
  return queries
      .ask("whole", [&](const SolverCall& call) { return encodings::find_wrong_run(query, whole_effort, call); })
      .is_sat(too_hard);
}

}  // namespace chunkproof::check
