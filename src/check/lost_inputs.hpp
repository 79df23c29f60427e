// The run in which an out-of-place call overwrites its input.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// A format finds the steps that write an input from its text alone. This gives their finding the first such write in
/// the model, and a run up to it.
void show_overwritten_input(const Model& model, Findings& findings);

}  // namespace chunkproof::check
