// What `shrink` did to the file `input`.
#pragma once

#include <string>

#include "tools/shrink/shrink.hpp"

namespace chunkproof::shrink {

std::string shrink_text(const std::string& input, const Shrunk& shrunk);
std::string shrink_json(const std::string& input, const Shrunk& shrunk);

}  // namespace chunkproof::shrink
