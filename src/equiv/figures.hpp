// Counts what a pass may have changed.
#pragma once

#include "findings/stage.hpp"
#include "verify/options.hpp"

namespace chunkproof {

/// Takes any schedule, however broken.
Figures figures_of(const Schedule& schedule, const CheckOptions& options);

}  // namespace chunkproof
