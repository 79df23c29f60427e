// Names an execution's moves as the actions of a run, and back.
#pragma once

#include <span>
#include <vector>

#include "one_sided/execution.hpp"

namespace chunkproof::inline one_sided {

class MoveIndex {
 public:
  explicit MoveIndex(const Execution& execution);

  /// Those of its requests come last. An action's lane counts in this list.
  std::span<const MoveId> moves_of(TurnId turn) const {
    return {moves_.data() + starts_[turn.index()], moves_.data() + starts_[turn.index() + 1]};
  }
  Action action_of(MoveId move) const;
  /// All moves of its turn if it names no part; none if the execution has no such action.
  std::span<const MoveId> moves_of(const Action& action) const;

 private:
  const Execution& execution_;
  std::vector<std::uint32_t> starts_;
  std::vector<MoveId> moves_;
  /// Made when first needed, since a proof looks up no action.
  mutable std::vector<TurnId> sorted_turns_;
};

}  // namespace chunkproof::inline one_sided
