// Counts what a pass may have changed.
#pragma once

#include "core/options.hpp"
#include "core/stage.hpp"
#include "formats/program.hpp"

namespace chunkproof {

/// Takes any schedule, however broken.
Figures figures_of(const Schedule& schedule, const CheckOptions& options);
Figures figures_of(const Plan& plan, const CheckOptions& options);
Figures figures_of(const Program& program, const CheckOptions& options);

}  // namespace chunkproof
