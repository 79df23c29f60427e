// Questions on all matchings, asked of one moment of a run and not of the run that leads there.
//
// At every moment, the events that have happened include their predecessors, and no counter has let more takes pass
// than it has had posts. This is the state equation of a Petri net. Some sets that meet it are moments of no run, so
// sat says nothing; but unsat is a proof, and it needs no order among a counter's takes, which is what makes the exact
// question hard.
#pragma once

#include "encodings/solver.hpp"

namespace chunkproof::encodings {

/// True only if no run hangs.
bool counts_rule_out(const HangQuery& query, unsigned effort, const SolverCall& call);
/// True only if no run has one of the orders.
bool counts_rule_out(const OrderQuery& query, unsigned effort, const SolverCall& call);

}  // namespace chunkproof::encodings
