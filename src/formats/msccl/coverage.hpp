// The call sizes that a proof covers, set against those at which a runtime selects the file.
#pragma once

#include "core/options.hpp"
#include "formats/msccl/runtime.hpp"

namespace chunkproof::msccl {

/// The file's range, or the one that --max-bytes puts in its place, cut off where `bounds` has a hang.
Coverage coverage_of(const Schedule& schedule, const CheckOptions& options, const Bounds& bounds);

/// A block without a peer uses no channel.
Needs needs_of(const Schedule& schedule);

}  // namespace chunkproof::msccl
