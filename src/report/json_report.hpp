// Results for programs. Fields may be added to a schema; none is removed or changes its meaning.
#pragma once

#include <string>
#include <vector>

#include "findings/result.hpp"

namespace chunkproof {

std::string json_report(const std::vector<Result>& results);

}  // namespace chunkproof
