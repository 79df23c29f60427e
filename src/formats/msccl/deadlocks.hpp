// Decides whether a schedule can hang at any size that its range allows.
//
// One chunk a message is the worst case: a wait cycle under a coarser split maps to one under it. So if that is
// free of cycles every size is, and only otherwise are the splits of the range tried one by one.
#pragma once

#include "check/prover.hpp"
#include "core/findings.hpp"

namespace chunkproof {

/// Reports a hang inside the range as an error, and one above it as a note and a bound. True if the graph has no
/// cycle with unbounded FIFOs, which races and sums need. `witness` is a run of the graph's own edges.
bool check_deadlocks(const Schedule& schedule, const Layout& layout, const EventGraph& graph, const Witness& witness,
                     const CheckOptions& options, Prover& prover, Findings& findings, Bounds& bounds);

}  // namespace chunkproof
