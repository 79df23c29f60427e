// What a schedule costs, for people and for programs.
#pragma once

#include <string>

#include "tools/cost/cost_file.hpp"

namespace chunkproof::cost {

std::string cost_text(const CostReport& report);
std::string cost_json(const CostReport& report);

}  // namespace chunkproof::cost
