// Reads of scratch or output that nothing has written.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// In a racy cell the race itself is the finding, so those count only if `includes_racy`.
void report_undefined_reads(const Model& model, const RacyCells& racy, bool includes_racy, Findings& findings);

}  // namespace chunkproof::check
