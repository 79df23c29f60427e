// Counts what a pass may have changed.
#pragma once

#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

/// Takes any plan, however broken.
Figures figures_of(const Plan& plan, const CheckOptions& options);

}  // namespace chunkproof::mscclpp
