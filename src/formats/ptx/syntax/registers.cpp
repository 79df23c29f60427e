// Compilers give each value a register of its own, and a launch has many threads.
#include <utility>

#include "formats/ptx/syntax/kernel.hpp"

namespace chunkproof::ptx {
namespace {

struct Lifetime {
  /// The basic block in which it first occurs.
  std::optional<std::size_t> block;
  /// It is written before it is read, and occurs in no other block.
  bool is_temporary = false;
  std::size_t last = 0;
  std::optional<std::uint32_t> number;
};

std::vector<Lifetime> lifetimes_in(const Kernel& kernel) {
  const std::vector<bool> is_target = branch_targets(kernel.code);
  std::vector<Lifetime> lifetimes(kernel.register_count);
  std::size_t block = 0;
  for (std::size_t at = 0; at < kernel.code.size(); ++at) {
    const Instruction& instruction = kernel.code[at];
    if (is_target[at]) ++block;
    const auto note = [&](const Operand& operand, bool is_overwritten) {
      Lifetime& life = lifetimes[operand.index];
      life.is_temporary = life.block ? life.is_temporary && life.block == block : is_overwritten;
      life.block = life.block.value_or(block);
      life.last = at;
    };
    for_each_read_register(instruction, [&](const Operand& operand) { note(operand, false); });
    for_each_written_register(instruction, [&](const Operand& result) { note(result, !instruction.is_guarded()); });
  }
  return lifetimes;
}

}  // namespace

void share_registers(Kernel& kernel) {
  std::vector<Lifetime> lifetimes = lifetimes_in(kernel);
  std::vector<std::uint32_t> unused;
  kernel.register_count = 0;
  for (std::size_t at = 0; at < kernel.code.size(); ++at) {
    std::vector<std::uint32_t> freed;
    const auto renumber = [&](Operand& operand) {
      Lifetime& life = lifetimes[operand.index];
      if (!life.number && life.is_temporary && !unused.empty()) {
        life.number = unused.back();
        unused.pop_back();
      }
      if (!life.number) life.number = kernel.register_count++;
      operand.index = *life.number;
      if (life.last == at && std::exchange(life.is_temporary, false)) freed.push_back(*life.number);
    };
    for_each_read_register(kernel.code[at], renumber);
    for_each_written_register(kernel.code[at], renumber);
    unused.insert(unused.end(), freed.begin(), freed.end());
  }
}

}  // namespace chunkproof::ptx
