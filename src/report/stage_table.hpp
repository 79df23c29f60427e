// The figures of several stages side by side.
#pragma once

#include <string>
#include <vector>

#include "findings/stage.hpp"

namespace chunkproof {

/// The lines of a table with a column for each stage.
std::vector<std::string> stage_table(const std::vector<Stage>& stages);

}  // namespace chunkproof
