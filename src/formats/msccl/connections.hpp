// The FIFOs that a schedule's blocks declare, and what is wrong with those whose two ends do not fit.
#pragma once

#include <optional>
#include <vector>

#include "core/findings.hpp"
#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

struct Connection {
  Rank from;
  Rank to;
  Channel channel;
  std::optional<BlockId> sender;
  std::optional<BlockId> receiver;
  /// Positions of the steps that use each end.
  std::vector<std::int32_t> sends;
  std::vector<std::int32_t> receives;

  StepRef send(std::size_t message) const { return {from, *sender, sends[message]}; }
  StepRef receive(std::size_t message) const { return {to, *receiver, receives[message]}; }
};

/// Nothing if two blocks share an end or the ends disagree; `findings` then says how.
std::optional<std::vector<Connection>> match_connections(const Schedule& schedule, Findings& findings);

}  // namespace chunkproof::msccl
