// A schedule under one placement, or a plan at one size, with one complete run of it: what races, undefined reads and
// sums are judged on.
#pragma once

#include <functional>
#include <vector>

#include "analysis/race_scan.hpp"
#include "analysis/values.hpp"
#include "core/specification.hpp"
#include "ir/narrator.hpp"

namespace chunkproof::obligations {

/// Whether a value is a goal's sum. Outputs with one goal and one value need one answer.
using SumQuestion = std::pair<GoalId, analysis::ValueId>;

struct Model {
  const Narrator& narrator;
  const Layout& layout;
  const Specification& specification;
  const EventGraph& graph;
  const Linearization& run;
  const analysis::Values& values;

  bool is_undefined_read(EventId event) const { return analysis::is_undefined_read(graph, values, layout, event); }
  Action action_of(EventId event) const { return narrator.action_of(graph, event); }
  /// All that must precede `event`, and then the event. The interpreter has replayed it.
  Counterexample run_up_to(EventId event) const;
  /// The specified outputs, or without a specification every output chunk.
  std::vector<Location> judged_outputs() const;

  SumQuestion question_of(const Specification::Output& output) const {
    return {output.goal, values.final_value(output.cell(layout))};
  }
  /// Those of all specified outputs, in ascending order. `is_skipped` has an entry for each cell, or none.
  std::vector<SumQuestion> distinct_questions(const std::vector<bool>& is_skipped = {}) const;
};

/// For each cell, whether a race may make its content depend on the run. Empty if there is no race.
using RacyCells = std::vector<bool>;
RacyCells racy_cells(const EventGraph& graph, const analysis::RaceScan& scan);

/// Where the values of some loads, and the final content of some cells, end up.
struct Influence {
  /// The specified outputs, or without a specification any output chunks, that they go into.
  std::vector<CellId> outputs;
  /// They go into a racy cell, from which another run may carry them further.
  bool may_go_further = false;
};

/// Follows the loads that `is_source` picks, and the cells in `source_cells`, through the model's run.
Influence influence_of(const Model& model, const RacyCells& racy, const std::function<bool(EventId)>& is_source,
                       const std::vector<bool>& source_cells = {});

}  // namespace chunkproof::obligations
