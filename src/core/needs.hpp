// What a file needs of each GPU, and whether the caller's machine has it.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"

namespace chunkproof::inline core {

/// Reports more blocks than --resident-blocks allows.
void check_residency(Needs needs, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof::inline core
