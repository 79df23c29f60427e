// Holds one stage to the outputs of another, which may split its buffers differently.
//
// A step moves whole chunks, so every part of an output comes from the same distance away in each input. Two stages
// therefore agree on a common refinement exactly when every two chunks that overlap take the same inputs from the
// same distances.
#pragma once

#include "core/findings.hpp"
#include "equiv/outputs.hpp"
#include "obligations/obligations.hpp"

namespace chunkproof::equiv {

/// Reports where the model's outputs differ from those that `wanted` holds, and gives what it has held them to. `own`
/// is the model's. Throws InputError if the two have buffers of different proportions.
Specification compare_outputs(const Outputs& wanted, const obligations::Model& model, const Outputs& own,
                              obligations::Obligations& engine, Findings& findings);

/// Notes outputs that `own` adds up in another tree than `before` does.
void note_changed_trees(const Outputs& before, const Outputs& own, const std::string& names, Findings& findings);

}  // namespace chunkproof::equiv
