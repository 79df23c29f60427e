// Prices that a test makes up, so that its outcome does not move with the cost model.
#pragma once

#include "support/lists.hpp"
#include "tools/optimize/price.hpp"

namespace chunkproof::harness {

inline optimize::Price price_by(double (*seconds_of)(const msccl::Schedule&, std::uint64_t bytes)) {
  return [seconds_of](const msccl::Schedule& schedule, const CheckOptions& /*options*/, const optimize::Sizes& sizes) {
    return transformed(sizes, [&](std::uint64_t bytes) { return seconds_of(schedule, bytes); });
  };
}

}  // namespace chunkproof::harness
