// A schedule's interpreter for the certificate checker.
//
// Events count through the steps by rank, block and position. A step has an opening if it waits or moves nothing; then
// for each chunk its load of src, its load of dst, its transfer and its store, as far as its type has them; and a
// closing if it has several chunks.
#pragma once

#include <memory>

#include "formats/msccl/machine.hpp"
#include "ir/replay.hpp"

namespace chunkproof::msccl {

/// Needs what Machine needs.
std::unique_ptr<Replay> replay_of(const Schedule& schedule, const Layout& layout, const Fifos& fifos);

}  // namespace chunkproof::msccl
