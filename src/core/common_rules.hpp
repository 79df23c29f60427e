// The rules that every format applies to its own text.
#pragma once

#include <cstdint>

#include "core/finding.hpp"
#include "core/findings.hpp"
#include "core/layout.hpp"
#include "core/options.hpp"

namespace chunkproof::inline core {

// What a file needs of each GPU, and whether the caller's machine has it.

/// Reports more blocks than --resident-blocks allows.
void check_residency(Needs needs, const CheckOptions& options, Findings& findings);

// The inputs that a caller expects to keep.

/// Whether a write to `count` chunks from `first` on changes input that is not also output.
bool overwrites_input(const BufferSizes& sizes, Placement placement, Operand first, std::int32_t count);

/// An error out of place. In place it is a warning, since the caller has given that buffer away.
Finding overwritten_input(Rank owner, Placement placement, ShownStep writer);

}  // namespace chunkproof::inline core
