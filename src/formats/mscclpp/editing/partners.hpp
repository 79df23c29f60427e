// Which operations of a plan wait for which, as far as its text shows.
#pragma once

#include <map>

#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

/// One channel or semaphore of an operation.
struct Use {
  StepRef step;
  std::size_t entry = 0;

  auto operator<=>(const Use&) const = default;
};

/// A semaphore, or one direction of a channel.
struct CounterName {
  /// None for a semaphore.
  ChannelType type = ChannelType::none;
  Rank poster;
  Rank taker;
  /// The channel's ordinal, or the semaphore.
  std::int32_t number = 0;

  auto operator<=>(const CounterName&) const = default;
};

struct CounterUses {
  std::vector<Use> posts;
  std::vector<Use> takes;
};

/// In the order of the file.
std::map<CounterName, CounterUses> counter_uses(const Plan& plan);

/// For each barrier, its uses in each block that has any.
std::map<std::pair<Rank, BarrierId>, std::map<BlockId, std::vector<StepRef>>> barrier_uses(const Plan& plan);

/// For each operation that polls, those that write its packets.
std::map<StepRef, std::vector<StepRef>> packet_senders(const Plan& plan);

}  // namespace chunkproof::mscclpp
