// Random edits of a family.
#pragma once

#include <string>

#include "ir/family/family.hpp"
#include "support/random.hpp"

namespace chunkproof::property {

/// Makes one edit and says which. Most take effect only from some size between 11 and 23 on, since a fault at a
/// small size is found before any obligation is asked.
/// With a `delay`, the same edit sets in that many ranks later.
std::string mutate_family(Family& family, Random& random, std::int64_t delay = 0);

}  // namespace chunkproof::property
