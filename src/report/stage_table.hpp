// The figures of several stages side by side.
#pragma once

#include <string>
#include <vector>

#include "core/stage.hpp"

namespace chunkproof::report {

/// The lines of a table with a column for each stage.
std::vector<std::string> stage_table(const std::vector<Stage>& stages);

/// The lines of a table whose first column is flush left and the others flush right. Needs rows of one length.
std::vector<std::string> aligned_rows(const std::vector<std::vector<std::string>>& rows);

}  // namespace chunkproof::report
