// Puts the result of tuning on disk.
#pragma once

#include <string>
#include <vector>

#include "tools/optimize/tune.hpp"

namespace chunkproof::optimize {

/// Writes all the files or none, and never over `input`. Gives the other schedules in `directory`, whose ranges may
/// overlap these. Throws InputError.
std::vector<std::string> write_tuned_files(const std::vector<TunedFile>& files, const std::string& directory,
                                           const std::string& input);

}  // namespace chunkproof::optimize
