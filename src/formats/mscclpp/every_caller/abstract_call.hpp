// An execution that stands for many calls. It is no run of the plan, so its faults are doubts, and are not reported.
#pragma once

#include <algorithm>

#include "formats/mscclpp/instance.hpp"

namespace chunkproof::mscclpp {

/// The chunks whose indices leave one remainder.
struct Residue {
  std::int32_t modulus = 1;
  std::int32_t remainder = 0;

  bool has(std::int64_t chunk) const { return chunk % modulus == remainder; }
};

class AbstractCall final : public PlanInstance {
 public:
  /// Only the outputs among `chunks` must be right.
  AbstractCall(const PlanTask& task, Execution unrolled, Residue chunks = {})
      : PlanInstance(task, std::move(unrolled)), lowered(lower_quietly()), chunks_(chunks) {}

  Specification specification() const override {
    Specification own = PlanInstance::specification();
    own.free_outputs_if([&](const Specification::Output& output) {
      return !chunks_.has(layout().in_chunks(output.location()).chunk.offset);
    });
    return own;
  }

  /// Whether each take waits for the same operation in every run. The order of a queue's requests may still vary.
  bool has_fixed_waits() const {
    return std::ranges::all_of(lowered->graph.counters, [](const Counter& counter) {
      return counter.kind == CounterKind::queue || counter.is_layered;
    });
  }

  /// Nothing if an operand is out of bounds, a counter is out of balance, or the first run tried hangs.
  std::optional<Case> lowered;

 private:
  Residue chunks_;
};

}  // namespace chunkproof::mscclpp
