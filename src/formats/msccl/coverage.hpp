// The call sizes that a proof covers, set against those at which a runtime selects the file.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/msccl/runtime.hpp"
#include "formats/msccl/runtimes.hpp"

namespace chunkproof::msccl {

/// The file's range, or the one that --max-bytes puts in its place, cut off where `bounds` has a hang.
Coverage coverage_of(const Schedule& schedule, const Runtimes& runtimes, const CheckOptions& options,
                     const Bounds& bounds);

/// Warns of a range in which no call is given the file, and reports one that ends past what a runtime can count. A
/// range without an end is covered as far as that.
void check_range_of_sizes(const Schedule& schedule, const Runtimes& runtimes, const CheckOptions& options,
                          Findings& findings);

/// A flag counts 65,536 tiles, and a wait in a later one hangs. Nothing if no step waits.
std::optional<std::uint64_t> last_size_of_counted_tiles(const Schedule& schedule, std::optional<Runtime> runtime);

/// A block without a peer uses no channel.
Needs needs_of(const Schedule& schedule);

}  // namespace chunkproof::msccl
