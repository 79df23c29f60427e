// The JSON that `--spec` names.
#pragma once

#include <string_view>

#include "core/specification.hpp"

namespace chunkproof::inline core {

/// Throws InputError.
Mapping read_spec(std::string_view text);

}  // namespace chunkproof::inline core
