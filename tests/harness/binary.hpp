// Runs the built binary as a user does.
#pragma once

#include <string>
#include <vector>

#include "support/json_input.hpp"

namespace chunkproof::harness {

using Words = std::vector<std::string>;

struct Outcome {
  /// Negative if a signal ended the process.
  int status = 0;
  std::string out;
  std::string err;

  /// For `--format json`.
  std::vector<JsonInput> results() const { return JsonInput::parse(out)["results"].items(); }
};

/// `directory` is the working directory, relative to the root of the source tree. No shell is involved.
Outcome run_binary(Words arguments, const std::string& input = "", const std::string& directory = ".");

}  // namespace chunkproof::harness
