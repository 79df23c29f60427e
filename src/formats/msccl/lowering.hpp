// An MSCCL schedule as an event graph.
//
// A step becomes a join if it waits, then one lane for each chunk, then a join if it has several lanes. A lane is
// load src, load dst, transfer, store, each where the step's type has it. So the lanes of a step are unordered,
// a load does not follow the incoming message, and a receiver does not follow its sender's store.
#pragma once

#include "formats/msccl/wiring.hpp"
#include "ir/event_graph.hpp"

namespace chunkproof::msccl {

/// Needs every operand in bounds. Only the events' cells depend on `layout`.
EventGraph lower(const Schedule& schedule, const Wiring& wiring, const Layout& layout);

}  // namespace chunkproof::msccl
