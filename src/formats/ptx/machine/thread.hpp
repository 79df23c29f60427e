// One thread, and what it does by itself: all up to its next access to memory that others share, fence or barrier.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/ptx/machine/arithmetic.hpp"
#include "formats/ptx/machine/memory.hpp"
#include "formats/ptx/source_lines.hpp"

namespace chunkproof::ptx {

/// Why a thread cannot go on, whatever the others do.
struct Halt {
  enum class Cause : std::uint8_t { out_of_bounds, undefined, unmodelled };

  Cause cause = Cause::unmodelled;
  /// It goes on a sentence whose subject is the thread.
  std::string message;
  /// What the author could change.
  std::string advice;
};

struct Thread {
  const Order* launch = nullptr;
  ActorId actor;
  std::uint32_t pc = 0;
  std::vector<Value> registers;
  std::vector<Byte> local;
  bool has_exited = false;
  std::optional<Halt> halt;
  /// Of the access at `pc`. It may be a multicast address.
  Address address = 0;
  /// Where its warp is assumed to come together once more.
  std::optional<std::uint32_t> parting;
  /// What the atomic at `pc` has returned, until the wait that it begins takes that.
  std::optional<std::uint64_t> ticket;
  /// It stands for the same thread of several blocks, so its block's index is not known.
  bool is_of_any_block = false;
  std::uint32_t instructions = 0;
  /// Within a wait, the polls whose opaque values lie in local memory.
  TaintId local_taint;

  const Instruction& instruction() const { return launch->kernel->code[pc]; }
  const Flow& flow() const { return launch->kernel->flow[pc]; }
  std::int32_t index_in_block() const { return (actor.value - launch->first_thread.value) % launch->block_size(); }
  std::int32_t warp() const { return index_in_block() / limits::threads_in_warp; }
  std::int32_t lane() const { return index_in_block() % limits::threads_in_warp; }
  std::string place() const { return place_text(*launch->kernel, instruction()); }
  bool is_running() const { return !has_exited && !halt; }
  bool is_parting() const { return parting == pc; }
  bool is_at_wait() const { return ticket || instruction().is_poll(); }
};

/// What all threads share.
struct World {
  World(const Host& own_host, Written written);

  const Host& host;
  Memory memory;
  Payloads payloads;
  Taints taints;
  /// That all threads together have run.
  std::uint64_t instructions = 0;
  /// Room for one instruction's sources and results, which would take longer to clear than to compute.
  std::pair<std::array<Value, 8>, std::array<Value, 8>> operands;
};

/// A thread at its first action.
Thread start_thread(World& world, const Order& launch, ActorId actor);

/// Runs the thread up to an action, its exit or a halt. Throws Undecided past the limits on instructions.
void advance(World& world, Thread& thread);

/// Gives the results to the instruction at `pc`, and advances from the next.
void finish_instruction(World& world, Thread& thread, std::span<const Value> results = {});

Value value_of(const World& world, const Thread& thread, const Operand& operand);

/// For the access at the thread's `pc`, with the address as the thread has it. Nothing if all is well.
std::optional<Halt> check_bounds(const Host& host, const Thread& thread, Address address);
/// The bytes that the access at `pc` moves on one rank.
std::uint32_t size_of_access(const Instruction& access);
/// What the store at `pc` writes. Its sources count as used.
std::vector<Byte> stored_bytes(World& world, const Thread& thread);
/// The elements of a load that has read `bytes`.
std::vector<Value> loaded_values(const Instruction& load, std::span<const Byte> bytes);

}  // namespace chunkproof::ptx
