// Polls that can take plain data for a packet, as findings.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// Needs a model without races.
void report_stale_flags(const Model& model, Findings& findings);

}  // namespace chunkproof::check
