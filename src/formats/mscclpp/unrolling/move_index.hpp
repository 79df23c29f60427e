// Names an execution's moves as the actions of a run, and back.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "formats/mscclpp/unrolling/execution.hpp"

namespace chunkproof::mscclpp {

class MoveIndex {
 public:
  explicit MoveIndex(const Execution& execution);

  /// Those of its requests come last. An action's lane counts in this list.
  const std::vector<MoveId>& moves_of(TurnId turn) const { return moves_[turn.index()]; }
  Action action_of(MoveId move) const;
  /// All moves of its turn if it names no part; none if the execution has no such action.
  std::span<const MoveId> moves_of(const Action& action) const;

 private:
  const Execution& execution_;
  std::vector<std::vector<MoveId>> moves_;
  std::map<Turn, TurnId> turns_;
};

}  // namespace chunkproof::mscclpp
