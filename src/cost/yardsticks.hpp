// What a cost is measured against: nccl-tests' bandwidths, and a time that no schedule of the collective beats.
//
// The bound looks at single ranks and at whole nodes. Some bytes must enter and leave each, over links of known
// bandwidth, and the last of them then takes a latency to arrive. Each figure is the best of any protocol.
#pragma once

#include <optional>

#include "core/collective.hpp"
#include "cost/cost.hpp"
#include "cost/topology.hpp"

namespace chunkproof::cost {

struct CollectiveCall {
  std::optional<Collective> collective;
  Rank root;
  /// The largest input or output of any rank, which is the size that nccl-tests divides by the time.
  double buffer_bytes = 0;
};

/// Sets the bandwidths and the lower bound of `cost`. `topology` has its rank counts set.
void add_yardsticks(Cost& cost, const CollectiveCall& call, const Topology& topology);

}  // namespace chunkproof::cost
