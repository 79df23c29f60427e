// The inputs that a caller expects to keep.
#pragma once

#include <cstdint>

#include "core/finding.hpp"
#include "core/layout.hpp"

namespace chunkproof::inline core {

/// Whether a write to `count` chunks from `first` on changes input that is not also output.
bool overwrites_input(const BufferSizes& sizes, Placement placement, Operand first, std::int32_t count);

/// An error out of place. In place it is a warning, since the caller has given that buffer away.
Finding overwritten_input(Rank owner, Placement placement, ShownStep writer);

}  // namespace chunkproof::inline core
