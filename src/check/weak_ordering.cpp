#include "check/faults.hpp"
#include "obligations/fences.hpp"

namespace chunkproof::check {

void report_weak_ordering(const Model& model, Findings& findings) {
  const EventGraph& graph = model.graph;
  if (!obligations::has_unfenced_waits(graph)) return;
  for (const Conflict& gap : obligations::unpublished_writes(graph, model.run)) {
    findings.add(Kind::weak_ordering, "", occurrence_of(graph, gap), [&] {
      const Location chunk = model.narrator.accessed(model.action_of(gap.earlier));
      const bool is_for_caller = graph[gap.later].kind == EventKind::claim;
      Finding finding{
          .message = fmt::format(
              "only a relaxed signal or a packet announces that {} of rank {} is written, so {} may not see it",
              operand_text(chunk.chunk), chunk.rank, is_for_caller ? "the caller" : "the next access"),
          .advice = "announce it with signal and wait, which publish earlier writes",
          .steps = {show_access(model, gap.earlier)},
          .placement = model.layout.placement(),
          .location = chunk,
          .counterexample = model.run_up_to(gap.later),
          .way_out = Kind::weak_ordering};
      if (!is_for_caller) finding.steps.push_back(show_access(model, gap.later));
      return finding;
    });
  }
}

}  // namespace chunkproof::check
