// Counters that do not end a call as they began, polls without a packet, and runs that stop.
#pragma once

#include "core/findings.hpp"
#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {

/// Needs a graph that still has all its counters. False if something is unmatched.
bool check_partners(const PlanNarrator& narrator, const EventGraph& graph, Findings& findings);

/// `run` goes as far as it can and stops early; `edges` hold its matching and the holds. Throws Undecided if it stops
/// only at a barrier that the graph does not model.
Finding explain_hang(const PlanNarrator& narrator, const EventGraph& graph, const Precedence& edges,
                     const Linearization& run);

/// After `beginning`, acquires stay blocked although their semaphore has had enough releases for one of them.
Finding explain_missed_release(const PlanNarrator& narrator, const EventGraph& graph,
                               std::span<const EventId> beginning);

}  // namespace chunkproof::mscclpp
