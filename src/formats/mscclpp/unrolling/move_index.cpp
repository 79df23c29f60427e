#include "formats/mscclpp/unrolling/move_index.hpp"

#include <algorithm>

namespace chunkproof::mscclpp {

MoveIndex::MoveIndex(const Execution& execution) : execution_(execution), moves_(execution.turns.size()) {
  for (MoveId move(0); move.index() < execution.moves.size(); ++move.value)
    moves_[execution[move].turn.index()].push_back(move);
  for (const Turn& turn : execution.turns) turns_.emplace(turn, turns_.size());
}

Action MoveIndex::action_of(MoveId move) const {
  const std::vector<MoveId>& moves = moves_of(execution_[move].turn);
  const auto lane = static_cast<std::int32_t>(std::ranges::lower_bound(moves, move) - moves.begin());
  const Turn& turn = execution_.turn(move);
  return {turn.step, Action::Part{execution_[move].operation, lane}, turn.call, turn.round};
}

std::span<const MoveId> MoveIndex::moves_of(const Action& action) const {
  const auto turn = turns_.find({action.step, action.call, action.round});
  if (turn == turns_.end()) return {};
  const std::span<const MoveId> moves = moves_of(turn->second);
  if (!action.part) return moves;
  const auto lane = static_cast<std::size_t>(action.part->lane);
  if (lane >= moves.size() || execution_[moves[lane]].operation != action.part->operation) return {};
  return moves.subspan(lane, 1);
}

}  // namespace chunkproof::mscclpp
