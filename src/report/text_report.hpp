// Results for a person at a terminal: the verdict first, then only the steps that matter, then what to change.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"

namespace chunkproof::report {

std::string text_report(const std::vector<Result>& results);

}  // namespace chunkproof::report
