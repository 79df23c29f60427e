// From samples at a few sizes to guesses for all.
#pragma once

#include "family/guessing/sampling.hpp"

namespace chunkproof::family {

Guesses guess(const Sites& sites, Samples samples);

}  // namespace chunkproof::family
