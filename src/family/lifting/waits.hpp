// Gives the fitted steps their `name` and `after`.
#pragma once

#include "family/lifting/draft.hpp"

namespace chunkproof::family::lifting {

/// False if some step's waits follow no pattern.
bool fit_waits(Drafts& blocks, Misfit& misfit);

}  // namespace chunkproof::family::lifting
