// The loop is one basic block: a barrier, a poll by one thread, a store of its value to shared memory, a barrier, a
// load of that value by all threads, and a test.
//
// A failed turn leaves nothing behind: no register goes from one turn to the next, and the next turn overwrites the
// shared word. So the loop does what its last turn does, once the poll would let it end. That needs one thread to poll,
// and all to load the word that it stores and to test that alike, which is checked when they come to the barrier.
#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "formats/ptx/syntax/kernel.hpp"

namespace chunkproof::ptx {
namespace {

constexpr const char* unlike_threads = "a spin of a whole block whose threads do not all test the polled value";

struct BlockSpin {
  /// Where a turn begins for the polling thread.
  std::uint32_t start = 0;
  std::uint32_t poll = 0;
  std::uint32_t store = 0;
  std::uint32_t barrier = 0;
  std::uint32_t load = 0;
  std::uint32_t branch = 0;
};

std::set<std::uint32_t> results_between(const std::vector<Instruction>& code, std::size_t first, std::size_t end) {
  std::set<std::uint32_t> registers;
  for (std::size_t at = first; at < end; ++at)
    for_each_written_register(code[at], [&](const Operand& result) { registers.insert(result.index); });
  return registers;
}

bool is_read_between(const std::vector<Instruction>& code, const std::set<std::uint32_t>& registers, std::size_t first,
                     std::size_t end) {
  bool is_read = false;
  for (std::size_t at = first; at < end; ++at)
    for_each_read_register(code[at],
                           [&](const Operand& operand) { is_read = is_read || registers.contains(operand.index); });
  return is_read;
}

/// Whether each register that the turn writes is first set outright, once, before anything reads it.
bool carries_nothing(std::span<const Instruction> turn) {
  std::set<std::uint32_t> read;
  std::set<std::uint32_t> written;
  for (const Instruction& instruction : turn) {
    for_each_read_register(instruction, [&](const Operand& operand) { read.insert(operand.index); });
    for (const Operand& result : instruction.results) {
      if (!result.is_register()) continue;
      const bool is_first = written.insert(result.index).second;
      if (is_first ? instruction.is_guarded() || read.contains(result.index) : !instruction.is_poll()) return false;
    }
  }
  return true;
}

std::optional<BlockSpin> block_spin_ending_at(const std::vector<Instruction>& code, const std::vector<bool>& is_target,
                                              std::uint32_t branch) {
  const std::uint32_t first = code[branch].target;
  if (code[branch].opcode != Opcode::branch || !code[branch].is_guarded() || first >= branch) return std::nullopt;
  std::vector<std::uint32_t> actions;
  for (std::uint32_t at = first; at < branch; ++at) {
    if (is_target[at + 1] || actions.size() > 6) return std::nullopt;
    if (!code[at].is_pure()) actions.push_back(at);
  }
  const auto is_block_barrier = [&](std::uint32_t at) {
    return code[at].opcode == Opcode::barrier && code[at].sources.size() == 1 && !code[at].is_guarded() &&
           !code[at].has(Modifier::arrive);
  };
  if (actions.size() == 6 && is_block_barrier(actions.back())) actions.pop_back();
  if (actions.size() != 5 || !is_block_barrier(actions.front())) return std::nullopt;

  const BlockSpin spin{actions[0] + 1, actions[1], actions[2], actions[3], actions[4], branch};
  const Instruction& store = code[spin.store];
  const Instruction& load = code[spin.load];
  const bool passes_value_on =
      store.opcode == Opcode::store && store.has(Modifier::shared) && store.sources.size() == 2 && store.is_guarded() &&
      store.guard == code[spin.poll].guard && load.opcode == Opcode::load && load.has(Modifier::shared) &&
      !load.is_guarded() && load.results.size() == 1 && load.type.bytes == store.type.bytes;
  const auto tells_threads_apart = [](const Instruction& instruction) {
    return std::ranges::count(instruction.sources, Operand::Form::special, &Operand::form) > 0;
  };
  // What the poller has in its own registers differs from that of the others in each failed turn.
  const bool tests_shared_word =
      !is_read_between(code, results_between(code, spin.poll, spin.store), spin.store + 1, branch + 1);
  if (!code[spin.poll].is_poll() || !tests_shared_word || !passes_value_on || !is_block_barrier(spin.barrier) ||
      !carries_nothing({&code[first], &code[branch + 1]}) ||
      std::any_of(&code[spin.store], &code[branch], tells_threads_apart))
    return std::nullopt;
  return spin;
}

/// Whether anything outside the loop reads what its threads load, or compute after that.
bool is_used_after(const BlockSpin& spin, const std::vector<Instruction>& code) {
  const std::set<std::uint32_t> results = results_between(code, spin.load, spin.branch);
  return is_read_between(code, results, 0, spin.start) || is_read_between(code, results, spin.branch + 1, code.size());
}

/// Gives the polling thread's own test, which goes before the store. Its branches still have the old numbers.
std::vector<Instruction> rewrite(const BlockSpin& spin, Kernel& kernel) {
  std::vector<Instruction>& code = kernel.code;
  const Instruction& store = code[spin.store];
  std::vector<Operand>& agreed = code[spin.barrier].agreed;
  code[spin.barrier].poller = store.guard;

  std::vector<Instruction> test;
  std::map<std::uint32_t, std::uint32_t> copies;
  const auto add = [&](Instruction instruction) {
    for (Operand& result : instruction.results) {
      if (result.is_register()) result.index = copies[result.index] = kernel.register_count++;
    }
    instruction.line = store.line;
    instruction.source = code[spin.poll].source;
    test.push_back(std::move(instruction));
  };
  const auto add_decoded = [&](Instruction instruction) {
    decode(instruction);
    add(std::move(instruction));
  };
  add({.opcode = Opcode::branch, .name = "bra", .guard = store.guard, .target = spin.store});
  test.back().guard.is_negated = !store.guard.is_negated;
  for (std::uint32_t at = spin.store + 1; at <= spin.branch; ++at) {
    if (code[at].opcode == Opcode::barrier) continue;
    Instruction copy = code[at];
    for_each_read_register(copy, [&](Operand& operand) {
      if (!copies.contains(operand.index)) return agreed.push_back(operand);
      operand.index = copies[operand.index];
    });
    if (at == spin.branch) copy.target = spin.start;
    if (at != spin.load) {
      add(std::move(copy));
      continue;
    }
    const Operand differs{.form = Operand::Form::reg, .bytes = 1, .index = kernel.register_count++};
    add_decoded({.name = "setp.ne.u32", .results = {differs}, .sources = {store.sources[0], copy.sources[0]}});
    add({.name = unlike_threads, .guard = test.back().results[0]});
    add_decoded({.name = copy.type.is_signed() ? "bfe.s64" : "bfe.u64",
                 .results = copy.results,
                 .sources = {store.sources[1], Operand::of(0), Operand::of(copy.type.bytes * 8)}});
  }
  // The poller has seen that the test passes. Which value has passed it can differ from run to run, so it is passed on
  // only if it has a further use.
  code[spin.branch].opcode = Opcode::trap;
  if (!is_used_after(spin, code))
    code[spin.store].sources[1] = {.form = Operand::Form::special, .index = static_cast<std::uint32_t>(Special::clock)};
  return test;
}

}  // namespace

void rewrite_block_spins(Kernel& kernel) {
  const std::vector<bool> is_target = branch_targets(kernel.code);
  std::map<std::uint32_t, std::vector<Instruction>> tests;
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    if (const std::optional<BlockSpin> spin = block_spin_ending_at(kernel.code, is_target, at))
      tests[spin->store] = rewrite(*spin, kernel);
  }
  std::vector<Instruction> code;
  std::vector<std::uint32_t> places;
  for (std::uint32_t at = 0; at < kernel.code.size(); ++at) {
    if (tests.contains(at)) std::ranges::move(tests[at], std::back_inserter(code));
    places.push_back(static_cast<std::uint32_t>(code.size()));
    code.push_back(std::move(kernel.code[at]));
  }
  for (Instruction& instruction : code) {
    if (instruction.opcode == Opcode::branch) instruction.target = places[instruction.target];
  }
  kernel.code = std::move(code);
}

}  // namespace chunkproof::ptx
