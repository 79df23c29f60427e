// An entry of a module as threads run it: with its calls inlined and its variables laid out.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "formats/ptx/syntax/module.hpp"

namespace chunkproof::ptx {

// Shared memory, local memory and parameters have small generic addresses, which also serve within their own spaces.
constexpr std::uint64_t window_bytes = 0x1000'0000;
constexpr std::uint64_t shared_window = 1 * window_bytes;
constexpr std::uint64_t local_window = 2 * window_bytes;
constexpr std::uint64_t parameter_window = 3 * window_bytes;
/// Each shared variable begins such a part of its window, so that an overrun reaches no other.
constexpr std::uint64_t shared_slot_bytes = 0x10'0000;

/// What the flow of control says of one instruction.
struct Flow {
  /// Where a thread goes if the instruction's guard is not known.
  enum class Fallback : std::uint8_t { stops, obeys, skips };

  /// The registers that can still reach an address, a stored value or a branch. A count of turns or a time that only
  /// leads to a trap or a sleep is not among them.
  std::vector<bool> is_live;
  /// It lies on a cycle that holds a poll, and neither a store nor a barrier.
  bool is_in_spin = false;
  /// It lies on such a cycle, or on a path to one that has no store or barrier either.
  bool leads_to_spin = false;
  Fallback fallback = Fallback::stops;
  /// For a barrier: the first poll or branch after it, if memory is accessed before that.
  std::optional<std::uint32_t> parting;
};

struct Kernel {
  struct Parameter {
    std::uint32_t variable = 0;
    std::uint64_t offset = 0;
  };

  const Module* module = nullptr;
  const Function* entry = nullptr;
  std::vector<Instruction> code;
  /// For each instruction.
  std::vector<Flow> flow;
  std::vector<SourceLine> sources{SourceLine()};

  std::uint32_t register_count = 0;
  std::uint64_t local_bytes = 0;
  std::vector<Parameter> parameters;
  std::uint64_t parameter_bytes = 0;
  /// The variable in each slot of shared memory. The arrays that the launch sizes have one slot together.
  std::vector<std::uint32_t> shared;
};

/// Throws InputError past a limit. The kernel keeps pointers to both.
Kernel link(const Module& module, const Function& entry);

// The passes of `link`, in their order.

/// Triton has one thread poll for its block, and passes each value on through shared memory. This lets that thread
/// spin alone, before the barrier.
void rewrite_block_spins(Kernel& kernel);
/// Lets the registers that live within one basic block share their numbers.
void share_registers(Kernel& kernel);
std::vector<Flow> analyse_flow(const Kernel& kernel);

/// For each instruction, whether a branch goes to it.
std::vector<bool> branch_targets(const std::vector<Instruction>& code);

/// Calls `visit` on each register that the instruction reads.
template <class SomeInstruction, class Visit>
void for_each_read_register(SomeInstruction& instruction, Visit&& visit) {
  if (instruction.is_guarded()) visit(instruction.guard);
  if (instruction.poller.is_register()) visit(instruction.poller);
  for (auto* operands : {&instruction.sources, &instruction.agreed}) {
    for (auto& operand : *operands) {
      if (operand.is_register()) visit(operand);
    }
  }
}

template <class SomeInstruction, class Visit>
void for_each_written_register(SomeInstruction& instruction, Visit&& visit) {
  for (auto& result : instruction.results) {
    if (result.is_register()) visit(result);
  }
}

}  // namespace chunkproof::ptx
