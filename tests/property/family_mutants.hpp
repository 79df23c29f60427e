// Random edits of a family.
#pragma once

#include <string>

#include "ir/family/family.hpp"
#include "support/random.hpp"

namespace chunkproof::property {

/// Makes one edit and says which. Most take effect only from some size between 11 and 23 on, since a fault at a
/// small size is found before any obligation is asked.
std::string mutate_family(Family& family, Random& random);

}  // namespace chunkproof::property
