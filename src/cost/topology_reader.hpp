// A user's own topology, in JSON. docs/cost.md has the format.
#pragma once

#include <string_view>

#include "cost/topology.hpp"

namespace chunkproof::cost {

/// Throws InputError.
Topology read_topology(std::string_view text);

}  // namespace chunkproof::cost
