#include "obligations/model.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::obligations {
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
  std::vector<Location> outputs = transformed(specification.outputs(), &Specification::Output::location);
  if (!outputs.empty()) return outputs;
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk)
      outputs.push_back({rank, {Buffer::output, chunk}});
  }
  return outputs;
}

std::vector<SumQuestion> Model::distinct_questions(const std::vector<bool>& is_skipped) const {
  std::vector<SumQuestion> questions;
  std::vector<Maybe<analysis::ValueId>> last_asked(specification.goal_count());
  for (const Specification::Output& output : specification.outputs()) {
    const SumQuestion question = question_of(output);
    if (is_among(is_skipped, output.cell(layout)) || last_asked[output.goal.index()] == question.second) continue;
    last_asked[output.goal.index()] = question.second;
    questions.push_back(question);
  }
  make_set(questions);
  return questions;
}

RacyCells racy_cells(const EventGraph& graph, const analysis::RaceScan& scan) {
  if (scan.races.empty()) return {};
  RacyCells racy(graph.cell_count, !scan.is_complete);
  for (const Conflict& race : scan.races) racy[graph[race.later].cell->index()] = true;
  return racy;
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

}  // namespace chunkproof::obligations
