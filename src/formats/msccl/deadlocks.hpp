// The smallest call in which a schedule hangs.
//
// A larger call packs fewer chunks into a message, and so needs more slots. A wait cycle under a coarser split maps
// to one under any finer split: each wait for a slot stays, since the messages between its ends only grow in number.
// So the sizes that hang are all those from some size on, and one run at one chunk a message rules out all of them.
#pragma once

#include "core/finding.hpp"
#include "core/options.hpp"
#include "formats/msccl/runtime.hpp"
#include "formats/msccl/schedule.hpp"
#include "ir/linearization.hpp"

namespace chunkproof::msccl {

/// An error if the hang lies within the schedule's range, and a note if above. Needs a graph that hangs at one chunk
/// a message. `run` is a run of the graph's own edges.
Finding first_hang(const Schedule& schedule, const Layout& layout, const EventGraph& graph, const Linearization& run,
                   const CheckOptions& options);

/// The tightest FIFOs that are free of `hang`, which is what is left to prove.
Fifos fifos_short_of(const Finding& hang, const Schedule& schedule, const CheckOptions& options);

/// What a proof with `fifos` leaves out.
Bounds bounds_of(const Fifos& fifos, const Schedule& schedule, const CheckOptions& options);

// A run that hangs, told as a cycle of steps and why each of them waits.

/// `run` is a run of `edges`, which are the graph's under `fifos`. The interpreter has replayed the result.
Finding explain_wait_cycle(const Schedule& schedule, const Layout& layout, const EventGraph& graph,
                           const Precedence& edges, const Linearization& run, const Fifos& fifos,
                           std::optional<std::uint64_t> from_bytes);

}  // namespace chunkproof::msccl
