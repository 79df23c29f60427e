#include "verify/model.hpp"

namespace chunkproof {
namespace {

std::vector<CellId> output_cells(const Model& model) {
  std::vector<CellId> cells;
  for (const Specification::Output& output : model.specification.outputs()) cells.push_back(output.cell(model.layout));
  if (!cells.empty()) return cells;
  for (Rank rank(0); rank.value < model.layout.ranks(); ++rank.value) {
    for (std::int32_t chunk = 0; chunk < model.layout.size(rank, Buffer::output); ++chunk) {
      cells.push_back(model.layout.cell(rank, {Buffer::output, chunk}));
    }
  }
  return cells;
}

bool is_among(const std::vector<bool>& cells, CellId cell) {
  return !cells.empty() && cells[cell.index()];
}

}  // namespace

Influence influence_of(const Model& model, const RacyCells& racy, const std::function<bool(EventId)>& is_source,
                       const std::vector<bool>& source_cells) {
  Influence influence;
  std::vector<bool> affected(model.graph.events.size());
  for (const EventId id : model.witness.order()) {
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
  for (const CellId cell : output_cells(model)) {
    const Maybe<EventId> writer = model.values.final_writer(cell);
    if (is_among(source_cells, cell) || (writer && affected[writer->index()])) influence.outputs.push_back(cell);
  }
  return influence;
}

}  // namespace chunkproof
