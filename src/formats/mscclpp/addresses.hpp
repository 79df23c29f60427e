// The interpreter's own reading of where a plan's operations read and write. It goes from the file to bytes in
// allocations, handler by handler as the executor does, and uses none of the arithmetic that unrolling uses.
#pragma once

#include "formats/mscclpp/unrolling/execution.hpp"

namespace chunkproof::mscclpp {

/// Throws InternalError unless every pipeline has the rounds, and every turn the accesses, that follow from the plan
/// and the calls' sizes. An execution with faults lacks moves, and is let pass.
void confirm_addresses(const Plan& plan, const Execution& execution);

}  // namespace chunkproof::mscclpp
