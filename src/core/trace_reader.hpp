// The counterexamples in a stored JSON result.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/finding.hpp"

namespace chunkproof::inline core {

/// The findings that have a trace, with what a replay needs. Of several results, takes the one for `file`.
/// Throws InputError.
std::vector<Finding> read_traces(std::string_view text, const std::string& file);

}  // namespace chunkproof::inline core
