// The answer of `why` about `file`.
#pragma once

#include <string>

#include "tools/why/answer.hpp"

namespace chunkproof::why {

std::string why_text(const std::string& file, const Answer& answer);
std::string why_json(const std::string& file, const Answer& answer);

}  // namespace chunkproof::why
