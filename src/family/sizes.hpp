// A family checked one size at a time.
#pragma once

#include "core/options.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// `check` on the family's schedule for `size`, with the family's root. Each finding names that size.
Result check_size(const Family& family, const Size& size, const CheckOptions& options);

}  // namespace chunkproof::family
