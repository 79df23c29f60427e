#include "optimize/price.hpp"

#include <algorithm>

#include "support/byte_size.hpp"

namespace chunkproof {

std::vector<std::uint64_t> ends_of(const SizeRange& range) {
  const std::uint64_t most = std::max<std::uint64_t>(1, range.most.value_or(std::max(gib, range.least)));
  const std::uint64_t least = range.least == 0 ? std::min(kib, most) : range.least;
  return least == most ? std::vector{least} : std::vector{least, most};
}

}  // namespace chunkproof
