// What each data operation reads and writes, in chunks and at no particular size. This follows the executor, also
// where that is not what the operation's name suggests.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/plan.hpp"

namespace chunkproof {

struct FlowEnd {
  Rank rank;
  Buffer buffer = Buffer::input;
  bool is_packets = false;
  /// The operand whose offset is taken, which need not be the one that names the buffer.
  Operand first;
  std::int32_t size = 0;
  /// A pipeline's window goes round in the ring of a reused scratch.
  bool wraps = false;
  /// It moves to the second half of a double scratch in every other call.
  bool follows_half = false;
  /// It is counted from the start of the buffer's allocation, and not from the caller's pointer.
  bool starts_at_allocation = false;
};

/// Elements of different widths are dealt to the threads differently.
enum class Width : std::uint8_t { plain, packet, multicast };

/// Adds up its sources element by element, and writes that to each destination; both lists are in program order.
struct Flow {
  std::vector<FlowEnd> sources;
  std::vector<FlowEnd> destinations;
  /// The chunks of the operand that gives the length.
  std::int32_t size = 0;
  Width width = Width::plain;

  /// Calls `visit(const FlowEnd&, bool is_written)`.
  template <class Visitor>
  void for_each_end(Visitor&& visit) const {
    for (const FlowEnd& end : sources) visit(end, false);
    for (const FlowEnd& end : destinations) visit(end, true);
  }
};

class Flows {
 public:
  Flows() = default;
  /// Throws Undecided for packets outside scratch.
  explicit Flows(const Plan& plan);

  /// A queued operation has one for each destination.
  const std::vector<Flow>& of(StepRef step) const {
    return flows_[step.rank.index()][step.block.index()][static_cast<std::size_t>(step.step)];
  }

 private:
  std::vector<std::vector<std::vector<std::vector<Flow>>>> flows_;
};

/// Calls `visit(StepRef, const PlanOp&, const Flow&)` on those that can move something.
template <class Visitor>
void for_each_flow(const Plan& plan, const Flows& flows, Visitor&& visit) {
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    for (const Flow& flow : flows.of(step)) {
      if (!op.is_in_loop || op.loop.chunks > 0) visit(step, op, flow);
    }
  });
}

}  // namespace chunkproof
