// Reads of scratch or output that nothing has written.
#pragma once

#include "findings/findings.hpp"
#include "verify/model.hpp"

namespace chunkproof {

/// Passes over the cells in `skipped`, where the race itself is the finding.
void report_undefined_reads(const Model& model, const RacyCells& racy, const RacyCells& skipped, Findings& findings);

}  // namespace chunkproof
