#include "check/stale_flags.hpp"

#include <algorithm>

#include "analysis/reachability.hpp"
#include "ir/counterexamples.hpp"
#include "support/error.hpp"

namespace chunkproof::check {
namespace {

/// A poll whose packets replace plain data.
struct ExposedPoll {
  EventId poll;
  EventId stamp;
  EventId spoil;
  /// What its thread does just before.
  EventId before;
};

std::vector<ExposedPoll> exposed_polls(const Model& model) {
  const EventGraph& graph = model.graph;
  struct Cell {
    Maybe<EventId> spoil;
    Maybe<EventId> stamp;
  };
  std::vector<Cell> cells(graph.cell_count);
  std::vector<ExposedPoll> polls;
  for (const EventId id : model.run.order()) {
    const Event& event = graph[id];
    if (event.kind == EventKind::spoil) cells[event.cell->index()] = {id};
    if (!event.is_packet) continue;
    Cell& cell = cells[event.cell->index()];
    if (event.writes() && !cell.stamp) cell.stamp = id;
    if (event.writes() || !cell.spoil || !cell.stamp || graph.call(*cell.stamp) != graph.call(id)) continue;
    const std::span<const Edge> edges = graph.edges.into(id);
    polls.push_back({id, *cell.stamp, *cell.spoil, std::ranges::find(edges, EdgeKind::program, &Edge::kind)->from});
  }
  std::ranges::stable_sort(polls, {}, &ExposedPoll::before);
  return polls;
}

Finding explain_stale_flag(const Model& model, const ExposedPoll& exposed) {
  const Narrator& narrator = model.narrator;
  const Action poll = model.action_of(exposed.poll);
  const Location chunk = narrator.accessed(poll);
  std::vector<EventId> past = model.run.past_of(std::array{exposed.spoil, exposed.before}, model.graph.edges);
  for (const EventId event : {exposed.spoil, exposed.before}) {
    if (std::ranges::count(past, event) == 0) past.push_back(event);
  }
  std::ranges::sort(past, {}, [&](EventId event) { return model.run.position(event); });
  Counterexample run = narrator.run_of(model.graph, past);
  run.trace.push_back(poll);
  ensure(replay_undefined_read(*narrator.interpreter(run), run.trace) == *model.graph[exposed.poll].cell,
         "the interpreter can poll plain data where the graph can");
  const Action write = model.action_of(exposed.spoil);
  return {.message = fmt::format("rank {} polls {} while plain data still lies there, and takes it for a packet if "
                                 "a word equals the call's flag",
                                 poll.step.rank, operand_text(chunk.chunk)),
          .advice =
              "keep packets and plain data apart: packet chunk k takes up plain scratch chunks 2k and 2k+1, and "
              "all chunks move with the size of the call",
          .steps = {narrator.show(write.step, fmt::format("leaves plain data there in call {}", write.call + 1)),
                    narrator.show_lane(poll)},
          .placement = model.layout.placement(),
          .location = chunk,
          .reaches_output = Reach::undecided,
          .counterexample = std::move(run)};
}

}  // namespace

void report_stale_flags(const Model& model, Findings& findings) {
  if (std::ranges::count(model.graph.events, EventKind::spoil, &Event::kind) == 0) return;
  const std::vector<ExposedPoll> polls = exposed_polls(model);
  analysis::PathSearch search(model.graph, model.run);
  for (const ExposedPoll& exposed : polls) {
    if (exposed.stamp == exposed.before || search.is_ordered({exposed.stamp, exposed.before}, nullptr)) continue;
    findings.add(Kind::read_before_write, "flag", Occurrence::at(model.graph.step(exposed.poll)),
                 [&] { return explain_stale_flag(model, exposed); });
  }
}

}  // namespace chunkproof::check
