// How much a schedule's steps resemble each other. Compilers repeat themselves from rank to rank and from step to step,
// so of two edits that both mend a file, the one that leaves it more regular is the one that undoes the slip.
//
// Each step has traits, such as its operand at its position, or how that lies to the operand of its partner. The file's
// own counts of these are the only model, so no compiler's habits are built in.
#pragma once

#include <set>

#include "formats/msccl/step_graph.hpp"

namespace chunkproof::msccl {

/// The log-likelihood of the traits on `ranks` under their own frequencies, up to a term that depends on the number of
/// steps alone. `links` is for the schedule's blocks.
double regularity(const Schedule& schedule, const BlockLinks& links, const std::set<Rank>& ranks);

}  // namespace chunkproof::msccl
