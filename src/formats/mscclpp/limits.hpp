// What the executor cannot take. Of its fixed arrays it checks only that of operations, and overruns the others.
#pragma once

#include "core/claim.hpp"
#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

Needs needs_of(const Plan& plan);

void check_limits(const Plan& plan, Findings& findings);

/// What a port request can name. Each set-up takes three memory ids for the rank's own buffers.
constexpr std::size_t memory_ids = 512;
constexpr std::size_t channel_ids = 1024;
constexpr std::size_t own_memory_ids = 3;

inline bool makes_port_request(const PlanOp& op) {
  return op.channel_type == ChannelType::port && !op.channels.empty() && !op.code().has(trait::waits) &&
         (op.type != OpType::flush || !op.destinations.empty());
}

/// What goes wrong before the first operation: in MSCCL++'s loader, in setting up connections, or at the launch.
void check_setup(const Plan& plan, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof::mscclpp
