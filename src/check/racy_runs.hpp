// What the other runs of a schedule with races compute.
#pragma once

#include "analysis/slices.hpp"
#include "check/model.hpp"
#include "core/options.hpp"
#include "encodings/solver.hpp"

namespace chunkproof::check {

struct OtherRun {
  encodings::RunAnswer::Outcome outcome = encodings::RunAnswer::Outcome::too_hard;
  /// For a wrong output, a run of the whole graph that leaves it.
  std::vector<EventId> order;
};

/// Puts the whole question to Z3, on the slices around races, within a fixed effort.
class RacyRuns {
 public:
  explicit RacyRuns(QueryLog& queries) : queries_(queries) {}

  /// Whether some run leaves a cell in `outputs` with something other than `expected(cell)`.
  OtherRun find(const Model& model, const std::vector<CellId>& outputs, const std::function<Sum(CellId)>& expected);

 private:
  QueryLog& queries_;
};

}  // namespace chunkproof::check
