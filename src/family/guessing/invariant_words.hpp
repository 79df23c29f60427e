// A proved invariant as sentences.
#pragma once

#include <string>
#include <vector>

#include "ir/family/guesses.hpp"
#include "ir/family/sites.hpp"

namespace chunkproof::family {

/// A sentence for each step that has instances.
std::vector<std::string> invariant_words(const Sites& sites, const Guesses& guesses, const Clocks& clocks);

}  // namespace chunkproof::family
