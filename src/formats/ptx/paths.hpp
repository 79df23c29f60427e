// Answers whether one event of a recording precedes another, in whichever order the questions come.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/reachability.hpp"
#include "formats/ptx/run/events.hpp"
#include "ir/replay.hpp"

namespace chunkproof::ptx {

class Paths {
 public:
  /// Each path that is found is added to `chains`, if that is given.
  Paths(const Events& events, const EventGraph& graph, const Linearization& run, Chains* chains = nullptr);

  bool orders(EventId earlier, EventId later);
  /// The same as a function.
  Orders as_function() { return std::bind_front(&Paths::orders, this); }

 private:
  const Events& events_;
  const EventGraph& graph_;
  const Linearization& run_;
  Chains* chains_;
  /// A search remembers the past of one meeting, and questions go back and forth between ranks.
  std::vector<std::unique_ptr<analysis::PathSearch>> searches_;
  std::unordered_map<std::uint64_t, bool> answers_;
};

}  // namespace chunkproof::ptx
