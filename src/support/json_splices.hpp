// Carries the changes to a JSON value over to its text, which keeps its layout.
#pragma once

#include <nlohmann/json.hpp>

#include "support/splices.hpp"

namespace chunkproof::inline support {

using JsonTree = nlohmann::ordered_json;

/// With a space after each comma and colon.
std::string json_line(const JsonTree& value);

/// What makes `text`, which is well-formed and has no comments, hold `after`.
std::vector<Splice> json_splices(std::string_view text, const JsonTree& after);

}  // namespace chunkproof::inline support
