#include "one_sided/move_index.hpp"

#include <algorithm>
#include <numeric>

namespace chunkproof::inline one_sided {

MoveIndex::MoveIndex(const Execution& execution)
    : execution_(execution), starts_(execution.turns.size() + 1), moves_(execution.moves.size()) {
  for (const Move& move : execution.moves) ++starts_[move.turn.index()];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::size_t move = moves_.size(); move-- > 0;)
    moves_[--starts_[execution.moves[move].turn.index()]] = MoveId(move);
}

Action MoveIndex::action_of(MoveId move) const {
  const std::span<const MoveId> moves = moves_of(execution_[move].turn);
  const auto lane = static_cast<std::int32_t>(std::ranges::lower_bound(moves, move) - moves.begin());
  const Turn& turn = execution_.turn(move);
  return {turn.step, Action::Part{execution_[move].operation, lane}, turn.call, turn.round};
}

std::span<const MoveId> MoveIndex::moves_of(const Action& action) const {
  const auto turn_of = [&](TurnId id) { return execution_.turns[id.index()]; };
  if (sorted_turns_.empty()) {
    for (std::size_t turn = 0; turn < execution_.turns.size(); ++turn) sorted_turns_.emplace_back(turn);
    std::ranges::stable_sort(sorted_turns_, {}, turn_of);
  }
  const Turn wanted{action.step, action.call, action.round};
  const auto turn = std::ranges::lower_bound(sorted_turns_, wanted, {}, turn_of);
  if (turn == sorted_turns_.end() || turn_of(*turn) != wanted) return {};
  const std::span<const MoveId> moves = moves_of(*turn);
  if (!action.part) return moves;
  const auto lane = static_cast<std::size_t>(action.part->lane);
  if (lane >= moves.size() || execution_[moves[lane]].operation != action.part->operation) return {};
  return moves.subspan(lane, 1);
}

}  // namespace chunkproof::inline one_sided
