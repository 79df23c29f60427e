// How an output came to be wrong, in the few steps that matter.
#pragma once

#include "check/model.hpp"
#include "core/finding.hpp"

namespace chunkproof::check {

/// `source` is the contribution that is lost, duplicated or foreign, as `kind` says.
Finding explain_wrong_sum(const Model& model, const Specification::Output& output, Kind kind, CellId source);

/// For two right outputs that add the same inputs in different trees.
Finding explain_different_trees(const Model& model, const Specification::Output& one,
                                const Specification::Output& other);

}  // namespace chunkproof::check
