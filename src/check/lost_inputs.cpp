#include <algorithm>

#include "check/faults.hpp"

namespace chunkproof::check {

void show_overwritten_input(const Model& model, Findings& findings) {
  const auto finding = std::ranges::find(findings.all(), Kind::input_overwritten, &Finding::kind);
  if (finding == findings.all().end() || finding->counterexample || model.layout.placement() == Placement::in_place)
    return;
  const auto store = std::ranges::find_if(model.run.order(), [&](EventId id) {
    const Event& event = model.graph[id];
    return event.kind == EventKind::store && !event.writes_back && model.layout.initial_content(*event.cell) &&
           model.graph.step(id) == finding->steps.front().ref;
  });
  if (store == model.run.order().end()) return;

  const CellId cell = *model.graph[*store].cell;
  const Location input = model.layout.location(cell);
  finding->placement = Placement::out_of_place;
  finding->location = model.layout.in_chunks(input);
  finding->steps = {show_access(model, *store)};
  finding->details.push_back(fmt::format("{} of rank {} then holds {}", model.layout.text_of(input), input.rank,
                                         sum_text(model.values.flatten(*model.values.of(*store)), model.layout, 4)));
  finding->counterexample = model.run_up_to(*store);
}

}  // namespace chunkproof::check
