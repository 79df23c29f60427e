// A family from its JSON file.
#pragma once

#include <string_view>

#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Throws InputError with the JSON path and the cause.
Family read_family(std::string_view text);

}  // namespace chunkproof::family
