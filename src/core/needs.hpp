// What a file needs of each GPU, and whether the caller's machine has it.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"

namespace chunkproof {

/// A block without a peer uses no channel.
Needs needs_of(const Schedule& schedule);

/// Reports more blocks than --resident-blocks allows.
void check_residency(Needs needs, const CheckOptions& options, Findings& findings);

/// The same, and records `needs` in the result.
void state_needs(Needs needs, const CheckOptions& options, Result& result, Findings& findings);

}  // namespace chunkproof
