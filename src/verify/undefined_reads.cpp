#include "verify/undefined_reads.hpp"

#include <algorithm>

#include "reference/replay.hpp"
#include "support/error.hpp"
#include "verify/decoding.hpp"

namespace chunkproof {
namespace {

Finding explain(const Model& model, const RacyCells& racy, const std::vector<bool>& is_undefined_read, EventId load) {
  const EventGraph& graph = model.graph;
  const StepRef ref = graph.step(load);
  const Operand chunk = accessed_chunk(model.schedule, graph, load);
  const Influence influence =
      influence_of(model, racy, [&](EventId event) { return is_undefined_read[event.index()]; });
  Finding finding{
      .message = fmt::format("rank {} reads {} before anything has written it", ref.rank, operand_text(chunk)),
      .advice = "correct the operand, or write the chunk first; scratch and an out-of-place output start undefined",
      .steps = {shown(model.schedule, ref, lane_text(model.schedule, ref, graph[load].lane))},
      .placement = model.layout.placement(),
      .location = Location{ref.rank, chunk},
      .reaches_output = influence.may_go_further ? Reach::undecided : Reach::no};
  if (!influence.outputs.empty()) finding.reaches_output = Reach::yes;

  const auto writes_it = [&](EventId event) {
    return graph[event].kind == EventKind::store && graph[event].cell == graph[load].cell;
  };
  const auto write = std::ranges::find_if(model.witness.order(), writes_it);
  if (write != model.witness.order().end() && graph.step(*write) != ref) {
    finding.steps.push_back(shown(model.schedule, graph.step(*write), "writes it, but not before that"));
  }

  Counterexample run{.trace = trace_of(model.schedule, graph, model.witness.past_of(load, graph.edges))};
  run.trace.push_back(access_action(graph, load));
  ensure(reference::replay_undefined_read({model.schedule, model.layout, run.fifos}, run.trace) == *graph[load].cell,
         "the interpreter reads undefined memory where the graph does");
  finding.counterexample = std::move(run);
  return finding;
}

/// Marks the loads of a racy cell that some run can make before every store to it.
void mark_unguarded_loads(const Model& model, CellId cell, std::vector<bool>& is_undefined_read) {
  std::vector<bool> follows_store(model.graph.events.size());
  for (const EventId id : model.witness.order()) {
    const Event& event = model.graph[id];
    const auto comes_from_store = [&](const Edge& edge) { return follows_store[edge.from.index()]; };
    follows_store[id.index()] = (event.cell == cell && event.kind == EventKind::store) ||
                                std::ranges::any_of(model.graph.edges.into(id), comes_from_store);
    if (event.cell == cell && !follows_store[id.index()]) is_undefined_read[id.index()] = true;
  }
}

}  // namespace

void report_undefined_reads(const Model& model, const RacyCells& racy, bool includes_racy, const Deadline& deadline,
                            Findings& findings) {
  const EventGraph& graph = model.graph;
  std::vector<bool> is_undefined_read(graph.events.size());
  RacyCells unsearched = includes_racy ? racy : RacyCells(racy.size());
  for (EventId id(0); id.index() < graph.events.size(); ++id.value) {
    if (graph[id].kind != EventKind::load) continue;
    const CellId cell = *graph[id].cell;
    if (racy.empty() || !racy[cell.index()]) {
      is_undefined_read[id.index()] = !model.values.writer(id) && !model.layout.initial_content(cell);
    } else if (unsearched[cell.index()] && !model.layout.initial_content(cell)) {
      deadline.check();
      unsearched[cell.index()] = false;
      mark_unguarded_loads(model, cell, is_undefined_read);
    }
  }
  for (EventId load(0); load.index() < graph.events.size(); ++load.value) {
    if (!is_undefined_read[load.index()]) continue;
    findings.add(Kind::read_before_write, "", Occurrence::at(graph.step(load)),
                 [&] { return explain(model, racy, is_undefined_read, load); });
  }
}

}  // namespace chunkproof
