// The tree of steps that move and add the parts of one cell's final content.
#pragma once

#include "analysis/race_scan.hpp"
#include "obligations/model.hpp"
#include "tools/why/answer.hpp"

namespace chunkproof::why {

/// The model's run may be one that hangs.
Derivation derive(const obligations::Model& model, const analysis::RaceScan& scan, Location cell);

}  // namespace chunkproof::why
