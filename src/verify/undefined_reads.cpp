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
    finding.steps.push_back(shown(model.schedule, graph.step(*write), "is the first to write it, too late"));
  }

  Counterexample run{.trace = trace_of(model.schedule, graph, model.witness.past_of(load, graph.edges))};
  run.trace.push_back(access_action(graph, load));
  ensure(reference::replay_undefined_read({model.schedule, model.layout, run.fifos}, run.trace) == *graph[load].cell,
         "the interpreter reads undefined memory where the graph does");
  finding.counterexample = std::move(run);
  return finding;
}

}  // namespace

void report_undefined_reads(const Model& model, const RacyCells& racy, const RacyCells& skipped, Findings& findings) {
  std::vector<bool> is_undefined_read(model.graph.events.size());
  std::vector<EventId> loads;
  for (EventId id(0); id.index() < model.graph.events.size(); ++id.value) {
    const Event& event = model.graph[id];
    if (event.kind != EventKind::load || model.values.writer(id) || model.layout.initial_content(*event.cell)) continue;
    if (!skipped.empty() && skipped[event.cell->index()]) continue;
    is_undefined_read[id.index()] = true;
    loads.push_back(id);
  }
  for (const EventId load : loads) {
    findings.add(Kind::read_before_write, "", Occurrence::at(model.graph.step(load)),
                 [&] { return explain(model, racy, is_undefined_read, load); });
  }
}

}  // namespace chunkproof
