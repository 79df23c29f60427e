// Where a loader accepts a file and then runs something other than what it plainly says.
//
// The loaders drop nops, merge runs of re steps into one instruction and keep some fields in few bits. Repeating
// that here lets everything else model the plain reading alone.
#pragma once

#include <optional>

#include "core/findings.hpp"
#include "formats/msccl/runtime.hpp"

namespace chunkproof::msccl {

/// Without a runtime, whatever any of the three does counts. Needs ids that count up from 0, and a peer for each send.
void find_loader_mismatches(const Schedule& schedule, const std::vector<Layout>& layouts,
                            std::optional<Runtime> runtime, Findings& findings);

}  // namespace chunkproof::msccl
