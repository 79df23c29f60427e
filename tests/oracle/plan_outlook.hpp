// What may happen in a plan while some moves are held back. It errs towards "may": here no take uses up a post that
// another could want, so one sweep covers all runs at once.
#pragma once

#include <span>
#include <vector>

#include "formats/mscclpp/machine.hpp"

namespace chunkproof::oracle {

/// Needs a move that has a cell.
bool writes(const Move& move);
/// Whether they touch one cell and their order can matter.
bool conflict(const Move& one, const Move& other);

class PlanOutlook {
 public:
  PlanOutlook(const mscclpp::Plan& plan, const Execution& execution);

  /// Whether all that can happen before the first of these open moves commutes with them and leaves them open.
  bool is_persistent(const mscclpp::PlanMachine::State& state, std::span<const MoveId> held) const;

 private:
  class Sweep;
  struct Place {
    std::size_t strand = 0;
    /// How many block-wide syncs of its strand come before it.
    std::int32_t syncs = 0;
  };

  void add_strand(std::size_t index);
  void add_request(MoveId issue);
  /// For two moves of one rank's blocks: whether every run makes them in this order.
  bool precedes(MoveId earlier, MoveId later) const;
  bool interferes(const mscclpp::PlanMachine::State& state, MoveId open, MoveId other) const;
  /// The moves on the same cell or counter.
  std::span<const MoveId> neighbours(MoveId id) const;

  const mscclpp::Plan& plan_;
  const Execution& execution_;
  std::vector<Place> places_;
  /// For each strand, the moves that it begins after.
  std::vector<std::vector<MoveId>> prerequisites_;
  std::vector<std::vector<MoveId>> by_cell_;
  std::vector<std::vector<MoveId>> by_counter_;
};

}  // namespace chunkproof::oracle
