// The tree of steps that move and add the parts of one cell's final content.
#pragma once

#include "analysis/race_scan.hpp"
#include "check/model.hpp"
#include "tools/why/answer.hpp"

namespace chunkproof {

/// The model's run may be one that hangs.
Derivation derive(const Model& model, const RaceScan& scan, Location cell);

}  // namespace chunkproof
