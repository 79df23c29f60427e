#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/ptx/limits.hpp"
#include "formats/ptx/syntax/kernel.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

constexpr std::uint64_t word_bytes = 8;

/// Gives the offset of a new variable at the end of `bytes`.
std::uint64_t place_at_end(std::uint64_t& bytes, const Variable& variable) {
  const std::uint64_t offset = (bytes + variable.alignment - 1) / variable.alignment * variable.alignment;
  bytes = offset + variable.bytes;
  return offset;
}

bool is_parameter_access(const Instruction& instruction) {
  return (instruction.opcode == Opcode::load || instruction.opcode == Opcode::store) &&
         instruction.has(Modifier::param) && instruction.sources[0].form == Operand::Form::variable;
}

class Linker {
 public:
  Linker(const Module& module, const Function& entry) : module_(module), kernel_{&module, &entry} {}

  Kernel link() && {
    Frame frame;
    for (const std::uint32_t variable : kernel_.entry->parameters) {
      const std::uint64_t offset = place_at_end(kernel_.parameter_bytes, module_.variables[variable]);
      kernel_.parameters.push_back({variable, offset});
      frame.homes[variable] = {.address = parameter_window + offset};
    }
    if (kernel_.parameter_bytes > limits::parameter_bytes)
      throw InputError("a kernel's parameters can have at most " + byte_size_text(limits::parameter_bytes));
    inline_body(*kernel_.entry, frame);
    emit({.opcode = Opcode::exit, .name = "exit", .line = kernel_.entry->body.back().line});
    return std::move(kernel_);
  }

 private:
  /// A call's parameters lie in registers of 8 bytes, so that they die as registers do, unless their address is taken.
  struct Home {
    std::uint64_t address = 0;
    std::optional<std::uint32_t> first_register;
    std::uint64_t bytes = 0;
  };
  /// One copy of a function.
  struct Frame {
    std::map<std::uint32_t, Home> homes;
    /// The source line of the call.
    std::uint32_t caller = 0;
    std::map<std::uint32_t, std::uint32_t> sources;
  };

  void emit(Instruction instruction) {
    tick();
    if (kernel_.code.size() == limits::instructions_in_kernel) {
      throw InputError(fmt::format("with its calls inlined, a kernel can have at most {}",
                                   counted(limits::instructions_in_kernel, "instruction")));
    }
    kernel_.code.push_back(std::move(instruction));
  }

  std::uint32_t new_registers(std::uint64_t count) {
    if (kernel_.register_count + count > limits::instructions_in_kernel * 4)
      throw InputError("the kernel has too many registers");
    return std::exchange(kernel_.register_count, static_cast<std::uint32_t>(kernel_.register_count + count));
  }

  Home new_local(const Variable& variable) {
    const std::uint64_t offset = place_at_end(kernel_.local_bytes, variable);
    if (kernel_.local_bytes > limits::local_bytes)
      throw InputError("a thread can have at most " + byte_size_text(limits::local_bytes) + " of local memory");
    return {.address = local_window + offset, .bytes = variable.bytes};
  }

  std::uint64_t shared_address(std::uint32_t variable) {
    const auto has_same_slot = [&](std::uint32_t other) {
      return other == variable || (module_.variables[other].bytes == 0 && module_.variables[variable].bytes == 0);
    };
    const auto slot =
        static_cast<std::size_t>(std::ranges::find_if(kernel_.shared, has_same_slot) - kernel_.shared.begin());
    if (slot == kernel_.shared.size()) kernel_.shared.push_back(variable);
    if (slot == window_bytes / shared_slot_bytes || module_.variables[variable].bytes > limits::shared_bytes)
      throw InputError("the kernel has more shared memory than a block can have");
    return shared_window + slot * shared_slot_bytes;
  }

  /// The parameters that `function` or its callees use by their address.
  const std::set<std::uint32_t>& addressed_in(const Function& function) {
    const auto [entry, is_new] = addressed_.try_emplace(&function);
    if (!is_new) return entry->second;
    for (const Instruction& instruction : function.body) {
      const bool only_names = instruction.opcode == Opcode::call || instruction.opcode == Opcode::forget;
      if (only_names || is_parameter_access(instruction)) continue;
      for (const Operand& source : instruction.sources) {
        if (source.form == Operand::Form::variable) entry->second.insert(source.index);
      }
    }
    return entry->second;
  }

  std::set<std::uint32_t> parameters_in_memory(const Function& function) {
    std::set<std::uint32_t> in_memory = addressed_in(function);
    for (const Instruction& call : function.body) {
      if (call.opcode != Opcode::call) continue;
      const Function& callee = module_.functions[call.target];
      for_each_binding(call, callee, [&](std::uint32_t own, std::uint32_t callees) {
        if (addressed_in(callee).contains(callees)) in_memory.insert(own);
      });
    }
    return in_memory;
  }

  template <class Visit>
  static void for_each_binding(const Instruction& call, const Function& callee, Visit&& visit) {
    if (call.sources.size() != callee.parameters.size() || call.results.size() != callee.results.size())
      throw InputError(fmt::format("{} takes other parameters than these", in_quotes(callee.name)), call.line);
    for (std::size_t at = 0; at < call.sources.size(); ++at) visit(call.sources[at].index, callee.parameters[at]);
    for (std::size_t at = 0; at < call.results.size(); ++at) visit(call.results[at].index, callee.results[at]);
  }

  std::uint32_t source_in_kernel(std::uint32_t source, Frame& frame) {
    std::vector<std::uint32_t> inner_first;
    for (; source != 0 && !frame.sources.contains(source); source = module_.sources[source].caller)
      inner_first.push_back(source);
    std::uint32_t caller = source == 0 ? frame.caller : frame.sources[source];
    for (auto next = inner_first.rbegin(); next != inner_first.rend(); ++next) {
      kernel_.sources.push_back({module_.sources[*next].file, module_.sources[*next].line, caller});
      caller = static_cast<std::uint32_t>(kernel_.sources.size() - 1);
      frame.sources[*next] = caller;
    }
    return caller;
  }

  /// False if it names a variable that has no address here.
  bool resolve(Operand& operand, const Frame& frame) {
    if (operand.form != Operand::Form::variable) return true;
    const Space space = module_.variables[operand.index].space;
    if (space == Space::global) return true;
    const auto home = frame.homes.find(operand.index);
    if (space != Space::shared && (home == frame.homes.end() || home->second.first_register)) return false;
    const std::uint64_t address = space == Space::shared ? shared_address(operand.index) : home->second.address;
    operand = Operand::of(static_cast<std::int64_t>(address + static_cast<std::uint64_t>(operand.number)));
    return true;
  }

  void emit_forget(Instruction instruction, const Home& home) {
    if (!home.first_register) {
      instruction.sources = {Operand::of(static_cast<std::int64_t>(home.address)),
                             Operand::of(static_cast<std::int64_t>(home.bytes))};
      return emit(std::move(instruction));
    }
    instruction.name = "mov.b64";
    instruction.sources = {Operand::of(0)};
    decode(instruction);
    for (std::uint32_t word = 0; word * word_bytes < home.bytes; ++word) {
      instruction.results = {{.form = Operand::Form::reg, .index = *home.first_register + word}};
      emit(instruction);
    }
  }

  /// A load or store of a parameter in registers moves fields of those.
  void emit_field_moves(const Instruction& access, const Home& home) {
    const bool loads = access.opcode == Opcode::load;
    const std::size_t count = loads ? access.results.size() : access.sources.size() - 1;
    for (std::size_t element = 0; element < count; ++element) {
      const std::uint64_t offset = static_cast<std::uint64_t>(access.sources[0].number) + element * access.type.bytes;
      if (offset >= home.bytes || offset % access.type.bytes != 0)
        throw InputError("this access does not fit its parameter", access.line);
      const Operand word{.form = Operand::Form::reg,
                         .index = *home.first_register + static_cast<std::uint32_t>(offset / word_bytes)};
      const Operand position = Operand::of(static_cast<std::int64_t>(offset % word_bytes * 8));
      const Operand length = Operand::of(access.type.bytes * 8);
      Instruction move{.guard = access.guard, .line = access.line, .source = access.source};
      if (loads) {
        move.name = access.type.is_signed() ? "bfe.s64" : "bfe.u64";
        move.results = {access.results[element]};
        move.sources = {word, position, length};
      } else {
        move.name = "bfi.b64";
        move.results = {word};
        move.sources = {access.sources[element + 1], word, position, length};
      }
      decode(move);
      emit(std::move(move));
    }
  }

  void inline_call(Instruction call, const Frame& outer) {
    const Function& callee = module_.functions[call.target];
    const bool is_recursive = std::ranges::count(open_, &callee) > 0 || open_.size() > limits::nesting;
    if (!callee.is_defined || is_recursive) {
      Instruction stand_in{
          .name = "a call of " + callee.name, .guard = call.guard, .line = call.line, .source = call.source};
      if (callee.name == "__assertfail") stand_in.opcode = Opcode::trap;
      if (callee.name == "vprintf") stand_in.opcode = Opcode::nothing;
      return emit(std::move(stand_in));
    }
    Frame frame{.caller = call.source};
    for_each_binding(call, callee, [&](std::uint32_t own, std::uint32_t callees) {
      const auto home = outer.homes.find(own);
      if (home == outer.homes.end()) throw InputError("this call's parameters are not its own", call.line);
      frame.homes[callees] = home->second;
    });
    const std::size_t skip = kernel_.code.size();
    call.guard.is_negated = !call.guard.is_negated;
    if (call.is_guarded())
      emit(
          {.opcode = Opcode::branch, .name = call.name, .guard = call.guard, .line = call.line, .source = call.source});
    inline_body(callee, frame);
    for (const std::uint32_t local : callee.locals)
      emit_forget({.opcode = Opcode::forget, .line = call.line, .source = call.source}, frame.homes[local]);
    if (call.is_guarded()) kernel_.code[skip].target = static_cast<std::uint32_t>(kernel_.code.size());
  }

  /// `instruction` has the kernel's registers already.
  void inline_instruction(Instruction instruction, Frame& frame, const std::set<std::uint32_t>& in_memory) {
    if (instruction.opcode == Opcode::call) return inline_call(std::move(instruction), frame);
    if (instruction.opcode == Opcode::forget) {
      const std::uint32_t index = instruction.sources[0].index;
      const Variable& variable = module_.variables[index];
      frame.homes[index] = in_memory.contains(index)
                               ? new_local(variable)
                               : Home{0, new_registers((variable.bytes + word_bytes - 1) / word_bytes), variable.bytes};
      return emit_forget(std::move(instruction), frame.homes[index]);
    }
    const auto home =
        is_parameter_access(instruction) ? frame.homes.find(instruction.sources[0].index) : frame.homes.end();
    const bool is_in_registers = home != frame.homes.end() && home->second.first_register;
    for (std::size_t at = is_in_registers ? 1 : 0; at < instruction.sources.size(); ++at) {
      if (!resolve(instruction.sources[at], frame)) throw InputError("this variable has no address", instruction.line);
    }
    if (is_in_registers) return emit_field_moves(instruction, home->second);
    emit(std::move(instruction));
  }

  void inline_body(const Function& function, Frame& frame) {
    open_.push_back(&function);
    const std::uint32_t first_register = new_registers(function.register_count);
    const auto renumber = [&](Operand& operand) { operand.index += first_register; };
    for (const std::uint32_t local : function.locals) frame.homes[local] = new_local(module_.variables[local]);
    const std::set<std::uint32_t> in_memory = parameters_in_memory(function);

    std::vector<std::uint32_t> places;
    std::vector<std::size_t> branches;
    for (Instruction instruction : function.body) {
      places.push_back(static_cast<std::uint32_t>(kernel_.code.size()));
      instruction.source = source_in_kernel(instruction.source, frame);
      for_each_read_register(instruction, renumber);
      for_each_written_register(instruction, renumber);
      if (instruction.opcode == Opcode::leave) {
        instruction.opcode = function.is_entry ? Opcode::exit : Opcode::branch;
        instruction.target = static_cast<std::uint32_t>(function.body.size());
      }
      if (instruction.opcode == Opcode::branch) branches.push_back(kernel_.code.size());
      inline_instruction(std::move(instruction), frame, in_memory);
    }
    places.push_back(static_cast<std::uint32_t>(kernel_.code.size()));
    for (const std::size_t branch : branches) kernel_.code[branch].target = places[kernel_.code[branch].target];
    open_.pop_back();
  }

  const Module& module_;
  Kernel kernel_;
  /// The functions that are being inlined.
  std::vector<const Function*> open_;
  std::map<const Function*, std::set<std::uint32_t>> addressed_;
};

}  // namespace

std::vector<bool> branch_targets(const std::vector<Instruction>& code) {
  std::vector<bool> is_target(code.size());
  for (const Instruction& instruction : code) {
    if (instruction.opcode == Opcode::branch) is_target[instruction.target] = true;
  }
  return is_target;
}

Kernel link(const Module& module, const Function& entry) {
  Kernel kernel = Linker(module, entry).link();
  rewrite_block_spins(kernel);
  share_registers(kernel);
  kernel.flow = analyse_flow(kernel);
  return kernel;
}

}  // namespace chunkproof::ptx
