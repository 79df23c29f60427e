// The JSON that `--spec` names.
#pragma once

#include <string_view>

#include "schedule/specification.hpp"

namespace chunkproof {

/// Throws InputError.
Mapping read_spec(std::string_view text);

}  // namespace chunkproof
