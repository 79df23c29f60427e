// The graph of an execution that stands for many calls. No interpreter can replay one, so nothing here explains.
#pragma once

#include <optional>

#include "formats/mscclpp/unrolling/execution.hpp"
#include "ir/linearization.hpp"

namespace chunkproof {

struct AbstractCall {
  AbstractCall(const Plan& plan, Execution unrolled);

  /// Whether each take waits for the same operation in every run. The order of a queue's requests may still vary.
  bool has_fixed_waits() const;

  Execution execution;
  /// With only the counters whose matching is not fixed.
  EventGraph graph;
  std::vector<Arc> holds;
  /// Nothing if an operand is out of bounds, a counter is out of balance, or the first run tried hangs.
  std::optional<Witness> run;
};

}  // namespace chunkproof
