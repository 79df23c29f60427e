#include "check/weak_ordering.hpp"

#include "check/races.hpp"

namespace chunkproof::check {

void warn_of_weak_ordering(const Model& model, Findings& findings) {
  const EventGraph& graph = model.graph;
  if (!graph.edges.has_weak_edges()) return;
  std::vector<Conflict> conflicts = analysis::conflicts_along(graph, model.run);
  // A packet carries its own data, a kernel's end publishes all its writes, and later calls repeat the first.
  std::erase_if(conflicts, [&](const Conflict& conflict) {
    const Event& earlier = graph[conflict.earlier];
    return earlier.kind != EventKind::store || earlier.is_packet || graph.call(conflict.later) > 0;
  });
  analysis::PathSearch search(graph, model.run, Strength::visible);
  for (const Conflict& gap : scan_conflicts(graph, conflicts, search).races) {
    findings.add(Kind::weak_ordering, "", occurrence_of(graph, gap), [&] {
      const Location chunk = model.narrator.accessed(model.action_of(gap.earlier));
      const bool is_for_caller = graph[gap.later].kind == EventKind::claim;
      Finding finding{
          .severity = Severity::warning,
          .message = fmt::format(
              "only a relaxed signal or a packet announces that {} of rank {} is written, so {} may not see it",
              operand_text(chunk.chunk), chunk.rank, is_for_caller ? "the caller" : "the next access"),
          .advice = "announce it with signal and wait, which publish earlier writes",
          .steps = {show_access(model, gap.earlier)},
          .placement = model.layout.placement(),
          .location = chunk};
      if (!is_for_caller) finding.steps.push_back(show_access(model, gap.later));
      return finding;
    });
  }
}

}  // namespace chunkproof::check
