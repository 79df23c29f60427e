// Writes that are sure to have been made before a later access, but not to be visible to it.
#pragma once

#include "check/model.hpp"
#include "core/findings.hpp"

namespace chunkproof::check {

/// Needs a model without races.
void warn_of_weak_ordering(const Model& model, Findings& findings);

}  // namespace chunkproof::check
