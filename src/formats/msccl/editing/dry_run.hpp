// Runs a schedule on numbers, a whole step at a time. That is a hundred times faster than a check, so it can screen
// every nearby operand and type. It only guides the search, and proves nothing.
#pragma once

#include "formats/msccl/editing/editor.hpp"

namespace chunkproof::msccl {

class DryRun {
 public:
  /// Follows the run of the first case. Keeps references to the schedule and to the cases' layouts.
  DryRun(const Schedule& schedule, std::span<const Case> cases);

  DryRunOutcome play() const { return play(std::nullopt, {}); }
  /// With `changed` in place of one step. It must stay in bounds, and send and receive as that does.
  DryRunOutcome play(std::optional<StepRef> ref, const Step& changed) const;

 private:
  /// A sum of random numbers, one for each cell, and how many were added.
  struct Value {
    std::uint64_t mark = 0;
    std::uint32_t terms = 0;
    bool is_defined = true;

    void add(const Value& other) {
      mark += other.mark;
      terms += other.terms;
    }
  };
  struct Entry {
    StepRef ref;
    const Step* step = nullptr;
    /// Where its outgoing and incoming chunks lie.
    std::size_t sent = 0;
    std::size_t received = 0;
  };
  struct Placed {
    const Layout& layout;
    std::vector<Value> memory;
    std::vector<std::pair<CellId, Value>> outputs;
  };

  static void perform(const Entry& entry, const Step& step, const Layout& layout, std::vector<Value>& memory,
                      std::vector<Value>& wires, DryRunOutcome& outcome);

  std::vector<Entry> entries_;
  std::size_t wire_count_ = 0;
  std::vector<Placed> placed_;
};

}  // namespace chunkproof::msccl
