// Races as findings: both accesses, a run for each order, what the order changes, and the dependency that settles it.
#pragma once

#include "check/model.hpp"
#include "check/prover.hpp"
#include "check/racy_runs.hpp"
#include "core/findings.hpp"
#include "ir/checker.hpp"

namespace chunkproof::check {

/// Whether the values of a run tell all that the race can do. What a caller does with its buffer is unknown, and a
/// poll that misses its packet hangs.
bool shows_in_values(const EventGraph& graph, Conflict race);

/// A load or store with what its lane does.
ShownStep show_access(const Model& model, EventId access);
Occurrence occurrence_of(const EventGraph& graph, Conflict pair);

RacyCells racy_cells(const EventGraph& graph, const analysis::RaceScan& scan);

void report_races(const Model& model, const analysis::RaceScan& scan, const RacyCells& racy, Prover& prover,
                  Checker& checker, Findings& findings);

}  // namespace chunkproof::check
