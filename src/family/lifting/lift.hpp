// Fits a family to one program's compiled files. Nothing here is trusted, and nothing is proved.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"

namespace chunkproof::family::lifting {

struct SizedFile {
  std::string path;
  /// Two names with values that multiply to its rank count, or none.
  std::vector<std::pair<std::string, std::int32_t>> parameters;
};

struct Lifted {
  /// JSON, if every file is an instance of it.
  std::optional<std::string> family;
  /// One `completed` result, or else one for each file that stands in the way.
  std::vector<Result> results;
  /// Whether `check` proves the family at a few larger sizes too.
  bool looks_right = false;
};

/// `output` names the family in the results. Throws InputError if the files have too few sizes, or name different
/// parameters.
Lifted lift(const std::vector<SizedFile>& files, const std::string& output, std::optional<double> timeout_seconds);

}  // namespace chunkproof::family::lifting
