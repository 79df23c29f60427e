// Where a loader accepts a file and then runs something other than what it plainly says.
//
// The loaders drop nops, merge runs of re steps into one instruction and keep some fields in few bits. Repeating
// that here lets everything else model the plain reading alone.
#pragma once

#include <optional>

#include "core/findings.hpp"
#include "formats/msccl/runtime.hpp"
#include "formats/msccl/runtimes.hpp"

namespace chunkproof::msccl {

/// Needs ids that count up from 0, and a peer for each send.
void find_loader_mismatches(const Schedule& schedule, const std::vector<Layout>& layouts, const Runtimes& runtimes,
                            Findings& findings);

/// The same for values that outgrow the loaders' 8- and 16-bit fields.
void find_narrow_fields(const Schedule& schedule, Findings& findings);

}  // namespace chunkproof::msccl
