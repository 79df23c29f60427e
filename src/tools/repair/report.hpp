// What `repair` did to the file `input`.
#pragma once

#include <string>

#include "tools/repair/repair.hpp"

namespace chunkproof::repair {

std::string repair_text(const std::string& input, const Repair& repair);
std::string repair_json(const std::string& input, const Repair& repair);

}  // namespace chunkproof::repair
