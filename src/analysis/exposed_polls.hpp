// A poll only compares a word with the call's flag, so it can take plain data that still lies there for a packet.
#pragma once

#include "ir/linearization.hpp"

namespace chunkproof::analysis {

struct ExposedPoll {
  EventId poll;
  /// The first packets that replace the plain data, which `spoil` has left.
  EventId stamp;
  EventId spoil;
  /// What its thread does just before.
  EventId before;
};

/// The polls that can begin before packets have replaced plain data. All others that could get a chain.
std::vector<ExposedPoll> exposed_polls(const EventGraph& graph, const Linearization& run, Chains& chains);

}  // namespace chunkproof::analysis
