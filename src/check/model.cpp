#include "check/model.hpp"

#include <algorithm>

#include "support/time_limit.hpp"

namespace chunkproof::check {
namespace {

bool is_among(const std::vector<bool>& cells, CellId cell) {
  return !cells.empty() && cells[cell.index()];
}

}  // namespace

Counterexample Model::run_up_to(EventId event) const {
  std::vector<EventId> events = run.past_of(event, graph.edges);
  events.push_back(event);
  Counterexample made = narrator.run_of(graph, events);
  const std::unique_ptr<Interpreter> machine = narrator.interpreter(made);
  ensure(std::ranges::all_of(made.trace, [&](const Action& action) { return machine->perform(action); }),
         "the interpreter can run what precedes an event");
  return made;
}

std::vector<Location> Model::judged_outputs() const {
  std::vector<Location> outputs;
  for (const Specification::Output& output : specification.outputs()) outputs.push_back(output.location());
  if (!outputs.empty()) return outputs;
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk)
      outputs.push_back({rank, {Buffer::output, chunk}});
  }
  return outputs;
}

Influence influence_of(const Model& model, const RacyCells& racy, const std::function<bool(EventId)>& is_source,
                       const std::vector<bool>& source_cells) {
  Influence influence;
  std::vector<bool> affected(model.graph.events.size());
  for (const EventId id : model.run.order()) {
    tick();
    const Event& event = model.graph[id];
    bool is_affected =
        event.kind == EventKind::load && (is_among(source_cells, *event.cell) || (is_source && is_source(id)));
    for_each_supplier(model.graph, model.values, id,
                      [&](EventId from) { is_affected = is_affected || affected[from.index()]; });
    affected[id.index()] = is_affected;
    if (is_affected && event.kind == EventKind::store && is_among(racy, *event.cell) &&
        !is_among(source_cells, *event.cell)) {
      influence.may_go_further = true;
    }
  }
  for (const Location& output : model.judged_outputs()) {
    const CellId cell = model.layout.cell(output.rank, output.chunk);
    const Maybe<EventId> writer = model.values.final_writer(cell);
    if (is_among(source_cells, cell) || (writer && affected[writer->index()])) influence.outputs.push_back(cell);
  }
  return influence;
}

}  // namespace chunkproof::check
