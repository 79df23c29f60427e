// Runs a schedule on numbers, a whole step at a time. That is a hundred times faster than a check, so it can screen
// every nearby operand and type. It only guides the search, and proves nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/msccl/task.hpp"
#include "ir/linearization.hpp"

namespace chunkproof::repair {

class DryRun {
 public:
  struct Outcome {
    /// Numbered over all placements.
    std::vector<std::size_t> wrong_outputs;
    std::vector<StepRef> undefined_readers;
    /// The wrong outputs, the contributions that they have too many or too few, and the undefined reads.
    std::uint64_t distance = 0;
  };

  /// Follows the order of `run`, a complete run of the schedule's graph. Keeps references to `schedule` and `task`.
  DryRun(const msccl::Schedule& schedule, const msccl::ScheduleTask& task, const EventGraph& graph,
         const Linearization& run);

  Outcome play() const { return play(std::nullopt, {}); }
  /// With `changed` in place of one step. It must stay in bounds, and send and receive as that does.
  Outcome play(std::optional<StepRef> ref, const msccl::Step& changed) const;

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
  struct Cue {
    StepRef ref;
    const msccl::Step* step = nullptr;
    /// Where its outgoing and incoming chunks lie.
    std::size_t sent = 0;
    std::size_t received = 0;
  };
  struct Placed {
    std::vector<Value> memory;
    std::vector<std::pair<CellId, Value>> outputs;
  };

  static void perform(const Cue& cue, const msccl::Step& step, const Layout& layout, std::vector<Value>& memory,
                      std::vector<Value>& wires, Outcome& outcome);

  const msccl::ScheduleTask& task_;
  std::vector<Cue> cues_;
  std::size_t wire_count_ = 0;
  /// For each layout.
  std::vector<Placed> placed_;
};

}  // namespace chunkproof::repair
