// The waits that order two conflicting steps of one run, named by their sites.
#pragma once

#include "family/step_run.hpp"

namespace chunkproof::family {

/// One path, in each of the ways that it can be read. None if the shortest has many unlike hops, or is far to seek.
std::vector<PathGuess> paths_for(const StepRun& run, const StepRun::Conflict& conflict);

}  // namespace chunkproof::family
