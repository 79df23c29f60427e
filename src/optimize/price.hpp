// How schedules are compared in time.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "formats/runtime.hpp"

namespace chunkproof {

/// The seconds that a call of some bytes takes. Throws InputError if the schedule cannot make that call.
using Price = std::function<double(const Schedule&, std::uint64_t bytes)>;

/// Less by more than rounding explains.
inline bool is_less(double seconds, double other) {
  return seconds < other * (1 - 1e-12);
}

/// The smallest and largest call worth a price, or one size if they are equal. 1 KiB stands for a range that starts
/// at 0, and 1 GiB for one without an end.
std::vector<std::uint64_t> ends_of(const SizeRange& range);

}  // namespace chunkproof
