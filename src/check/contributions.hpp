// Whether each output holds exactly its specified sum.
#pragma once

#include "check/model.hpp"
#include "check/prover.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// Judges the model's run, apart from the outputs in `skipped`. With races or shared counters that run is one of
/// several, which `is_one_of_several` says. Also warns where ranks reach one sum by different trees.
void report_wrong_sums(const Model& model, const std::vector<CellId>& skipped, bool is_one_of_several, Prover& prover,
                       Findings& findings);

/// The same question, with nothing explained.
bool has_specified_outputs(const Model& model, Prover& prover);

}  // namespace chunkproof::check
