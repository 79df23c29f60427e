// Counts what a pass may have changed.
#pragma once

#include "core/options.hpp"
#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// Takes any schedule, however broken.
Figures figures_of(const Schedule& schedule, const CheckOptions& options);

}  // namespace chunkproof::msccl
