// Where the executor does not do what an operation's name suggests. The model follows the executor, and this says so.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

/// Adds a line on each quirk that the plan meets to every error that it may explain, or else a note.
void mention_quirks(const Plan& plan, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof::mscclpp
