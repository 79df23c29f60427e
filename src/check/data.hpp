// The faults of one matching: races, undefined reads and wrong sums.
#pragma once

#include "check/prover.hpp"
#include "check/racy_runs.hpp"
#include "ir/checker.hpp"

namespace chunkproof::check {

struct DataCheck {
  /// `is_one_of_several` says that other matchings have other runs. Gives the judge's specification, if there is a
  /// judge. Throws Undecided if an allowed race leaves the sums open.
  std::optional<Specification> run(const Model& model, const analysis::RaceScan& scan, bool is_one_of_several,
                                   Findings& found) const;

  Checker& checker;
  Prover& prover;
  const OutputJudge& judge;
};

}  // namespace chunkproof::check
