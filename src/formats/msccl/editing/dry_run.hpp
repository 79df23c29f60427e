// Runs a schedule on numbers, a whole step at a time. That is a hundred times faster than a check, so it can screen
// every nearby operand and type. It only guides the search, and proves nothing.
#pragma once

#include "formats/msccl/editing/editor.hpp"
#include "formats/msccl/step_graph.hpp"

namespace chunkproof::msccl {

class DryRun {
 public:
  /// Keeps references to the cases' layouts.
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

  struct Placed {
    const Layout& layout;
    std::vector<Value> memory;
    std::vector<std::pair<CellId, Value>> outputs;
  };

  static void perform(const WholeStep& step, const Layout& layout, std::vector<Value>& memory,
                      std::vector<Value>& wires, DryRunOutcome& outcome);

  StepGraph graph_;
  std::vector<Placed> placed_;
};

}  // namespace chunkproof::msccl
