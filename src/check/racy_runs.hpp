// What the other runs of a schedule with races compute.
#pragma once

#include "analysis/slices.hpp"
#include "check/model.hpp"
#include "core/options.hpp"
#include "encodings/solver.hpp"

namespace chunkproof {

struct OtherRun {
  RunAnswer::Outcome outcome = RunAnswer::Outcome::too_hard;
  /// For a wrong output, a run of the whole graph that leaves it.
  std::vector<EventId> order;
};

/// Puts the whole question to Z3, on the slices around races, within a fixed effort.
class RacyRuns {
 public:
  RacyRuns(const CheckOptions& options, const Deadline& deadline) : options_(options), deadline_(deadline) {}

  /// Whether some run leaves a cell in `outputs` with something other than `expected(cell)`.
  OtherRun find(const Model& model, const std::vector<CellId>& outputs, const std::function<Sum(CellId)>& expected);

 private:
  const CheckOptions& options_;
  Deadline deadline_;
  std::size_t asked_ = 0;
};

}  // namespace chunkproof
