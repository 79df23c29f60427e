#pragma once

#include <algorithm>
#include <string_view>

#include "support/error.hpp"

namespace chunkproof::fuzz {

/// Each fuzzer defines this. It may throw InputError; anything else is a failure.
void try_input(std::string_view text);

}  // namespace chunkproof::fuzz
