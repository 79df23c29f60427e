// Results for code scanning and editors, as SARIF 2.1.0.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"

namespace chunkproof::report {

/// A code flow has at most this many actions of a trace: the last ones, which lead to the fault.
constexpr std::size_t most_actions_in_a_flow = 200;

/// `version` is the program's.
std::string sarif_report(const std::vector<Result>& results, std::string_view version);

}  // namespace chunkproof::report
