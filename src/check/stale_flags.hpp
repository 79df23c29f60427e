// A poll only compares a word with the call's flag, so it can take plain data that still lies there for a packet.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// Needs a model without races.
void report_stale_flags(const Model& model, Findings& findings);

}  // namespace chunkproof::check
