// Fits a family to one program's compiled files. Nothing here is trusted, and nothing is proved.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace chunkproof::family::lifting {

struct Lifted {
  /// JSON, if every file is an instance of it.
  std::optional<std::string> family;
  /// One `completed` result, or else one for each file that stands in the way.
  std::vector<Result> results;
};

/// `output` names the family in the results. Throws InputError if the files have too few sizes.
Lifted lift(const std::vector<std::string>& paths, const std::string& output, std::optional<double> timeout_seconds);

}  // namespace chunkproof::family::lifting
