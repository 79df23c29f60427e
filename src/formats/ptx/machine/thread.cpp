#include "formats/ptx/machine/thread.hpp"

#include <algorithm>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

std::int64_t coordinate(std::int64_t index, const Dimensions& extent, std::int64_t axis) {
  for (std::int64_t lower = 0; lower < axis; ++lower) index /= extent.along[static_cast<std::size_t>(lower)];
  return index % extent.along[static_cast<std::size_t>(axis)];
}

Value special_value(const Thread& thread, const Operand& operand) {
  const Order& launch = *thread.launch;
  switch (static_cast<Special>(operand.index)) {
    case Special::thread:
      return Value::of(coordinate(thread.index_in_block(), launch.block, operand.number));
    case Special::block:
      if (thread.is_of_any_block) break;
      return Value::of(coordinate((thread.actor.value - launch.first_thread.value) / launch.block_size(), launch.grid,
                                  operand.number));
    case Special::block_size:
      return Value::of(launch.block.along[static_cast<std::size_t>(operand.number)]);
    case Special::grid_size:
      return Value::of(launch.grid.along[static_cast<std::size_t>(operand.number)]);
    case Special::lane:
      return Value::of(thread.lane());
    case Special::shared_bytes:
      if (launch.shared_bytes) return Value::of(*launch.shared_bytes);
      break;
    case Special::lane_mask: {
      const std::uint32_t own = 1U << thread.lane();
      const std::uint32_t below = own - 1;
      return Value::of(
          std::array{own, below, below | own, ~below, ~(below | own)}[static_cast<std::size_t>(operand.number)]);
    }
    case Special::clock:
      break;
  }
  return Value::filled_with(opaque_byte);
}

void write_results(Thread& thread, std::span<const Value> values) {
  const std::vector<Operand>& results = thread.instruction().results;
  for (std::size_t at = 0; at < std::min(results.size(), values.size()); ++at) {
    if (!results[at].is_register()) continue;
    Value& target = thread.registers[results[at].index];
    target = values[at];
    target.resize(results[at].bytes);
  }
}

class Stepper {
 public:
  Stepper(World& world, Thread& thread) : world_(world), thread_(thread) {}

  /// False if the instruction is left to the machine, or has ended the thread.
  bool step() {
    const Instruction& instruction = thread_.instruction();
    const std::optional<bool> runs = instruction.is_guarded() ? guard_holds(instruction) : true;
    if (!runs) return false;
    if (*runs && instruction.opcode == Opcode::branch) {
      thread_.pc = instruction.target;
      return true;
    }
    if (*runs && !run(instruction)) return false;
    ++thread_.pc;
    return true;
  }

 private:
  /// Nothing, with a halt, unless the operand is a number.
  std::optional<std::uint64_t> steering(const Operand& operand, const char* what) {
    const Value value = value_of(world_, thread_, operand);
    world_.taints.use(value.taint);
    if (const std::optional<std::uint64_t> number = value.number()) return number;
    if (value.holds(undefined_byte)) {
      thread_.halt = {Halt::Cause::undefined, fmt::format("takes {} from undefined memory", what)};
    } else {
      thread_.halt = {Halt::Cause::unmodelled,
                      fmt::format("takes {} from a value that is not followed: payload, a timer, a special register, a "
                                  "division by zero or rounded floating point",
                                  what),
                      "if it tests payload for a value that this never has, give that as \"sentinel\"; otherwise pass "
                      "the value in as an argument"};
    }
    return std::nullopt;
  }

  std::optional<bool> guard_holds(const Instruction& instruction) {
    const Value guard = value_of(world_, thread_, instruction.guard);
    if (!guard.number() && !guard.holds(undefined_byte) && thread_.flow().fallback != Flow::Fallback::stops) {
      world_.taints.use(guard.taint);
      return thread_.flow().fallback == Flow::Fallback::obeys;
    }
    // A guard that is not known only blurs the results of what it guards.
    if (!guard.number() && instruction.is_pure()) {
      Byte byte = world_.payloads.blur(guard.bytes);
      TaintId taint = guard.taint;
      for (const std::vector<Operand>* operands : {&instruction.sources, &instruction.results}) {
        for (const Operand& operand : *operands) {
          const Value value = value_of(world_, thread_, operand);
          taint = world_.taints.join(taint, value.taint);
          if (!value.holds(undefined_byte))
            byte = world_.payloads.blur(std::array{byte, world_.payloads.blur(value.bytes)});
        }
      }
      Value blurred = Value::filled_with(byte);
      blurred.taint = taint;
      write_results(thread_, std::vector(instruction.results.size(), blurred));
      return false;
    }
    const std::optional<std::uint64_t> holds = steering(instruction.guard, "a branch or a predicate");
    return holds ? std::optional(*holds != 0) : std::nullopt;
  }

  void run_pure(const Instruction& instruction) {
    auto& [sources, results] = world_.operands;
    TaintId taint;
    for (std::size_t at = 0; at < instruction.sources.size(); ++at) {
      sources[at] = value_of(world_, thread_, instruction.sources[at]);
      // What a selection leaves out has no part in its result.
      const bool is_left_out = instruction.opcode == Opcode::select && at < 2 &&
                               value_of(world_, thread_, instruction.sources[2]).number() == at;
      if (!is_left_out) taint = world_.taints.join(taint, sources[at].taint);
    }
    const std::span<Value> computed = std::span(results).first(instruction.results.size());
    std::ranges::fill(computed, Value());
    compute(instruction, std::span(sources).first(instruction.sources.size()), computed, world_.payloads);
    for (Value& result : computed) result.taint = taint;
    write_results(thread_, computed);
  }

  void store_locally(std::uint64_t offset) {
    const std::vector<Operand>& sources = thread_.instruction().sources;
    for (std::size_t at = 1; at < sources.size(); ++at) {
      const Value value = value_of(world_, thread_, sources[at]);
      if (world_.taints.is_polled(value.taint) && value.is_partly_opaque())
        thread_.local_taint = world_.taints.join(thread_.local_taint, value.taint);
    }
    std::ranges::copy(stored_bytes(world_, thread_), thread_.local.begin() + static_cast<std::ptrdiff_t>(offset));
  }

  /// False if others can see the access, which makes it an action.
  bool run_access(const Instruction& access) {
    const std::optional<std::uint64_t> address = steering(access.sources[0], "an address");
    if (!address) return false;
    const std::uint32_t size = size_of_access(access);
    thread_.halt = check_bounds(world_.host, thread_, *address);
    if (thread_.halt || !has_numbers_to_swap(access)) return false;

    const std::uint64_t window = *address / window_bytes * window_bytes;
    const auto offset = static_cast<std::ptrdiff_t>(*address - window);
    std::array<Byte, 64> room{};
    const std::span<Byte> bytes = std::span(room).first(size);
    if (window == local_window && access.opcode == Opcode::store) {
      store_locally(*address - window);
      return true;
    }
    if (window == local_window) {
      std::copy_n(thread_.local.begin() + offset, size, bytes.begin());
    } else if (window == parameter_window) {
      std::copy_n(thread_.launch->parameters.begin() + offset, size, bytes.begin());
    } else if (window == shared_window) {
      thread_.address =
          SharedAddress{thread_.actor.value - thread_.index_in_block(), static_cast<std::uint32_t>(*address)}.address();
      return false;
    } else if (access.opcode != Opcode::load || access.is_strong() ||
               !world_.memory.read_constant(*world_.host.global(*address), bytes)) {
      thread_.address = *address;
      return false;
    }
    std::vector<Value> values = loaded_values(access, bytes);
    for (Value& value : values) {
      if (window == local_window && value.is_partly_opaque()) value.taint = thread_.local_taint;
    }
    write_results(thread_, values);
    return true;
  }

  bool has_numbers_to_swap(const Instruction& access) {
    return !access.has(Modifier::cas) ||
           (steering(access.sources[1], "what it swaps") && steering(access.sources[2], "what it swaps"));
  }

  void check_meeting(const Instruction& meeting) {
    // What a shuffle passes on may be anything.
    for (std::size_t at = meeting.opcode == Opcode::shuffle ? 1 : 0; at < meeting.sources.size(); ++at) {
      if (!steering(meeting.sources[at], "an operand of a barrier, shuffle or vote")) return;
    }
    for (const Operand& operand : meeting.agreed) {
      if (!steering(operand, "the test of a spin")) return;
    }
  }

  bool run(const Instruction& instruction) {
    if (instruction.is_pure()) {
      run_pure(instruction);
      return true;
    }
    if (instruction.is_meeting()) check_meeting(instruction);
    switch (instruction.opcode) {
      case Opcode::load:
      case Opcode::store:
      case Opcode::atomic:
      case Opcode::load_reduce:
        return run_access(instruction);
      case Opcode::forget:
        std::fill_n(thread_.local.begin() + (instruction.sources[0].number - static_cast<std::int64_t>(local_window)),
                    instruction.sources[1].number, opaque_byte);
        return true;
      case Opcode::exit:
        thread_.has_exited = true;
        return false;
      case Opcode::trap:
        thread_.halt = {Halt::Cause::unmodelled, "reaches a trap or a failed assertion",
                        "see that the launch file's arguments meet what the kernel asserts"};
        return false;
      case Opcode::unmodelled:
        thread_.halt = {Halt::Cause::unmodelled,
                        fmt::format("reaches {}, which chunkproof does not model", instruction.name),
                        "check a variant of the kernel that does without it"};
        return false;
      default:
        return false;
    }
  }

  World& world_;
  Thread& thread_;
};

}  // namespace

World::World(const Host& own_host, Written written)
    : host(own_host), memory(own_host, std::move(written)), payloads(own_host) {}

Value value_of(const World& world, const Thread& thread, const Operand& operand) {
  switch (operand.form) {
    case Operand::Form::reg:
      break;
    case Operand::Form::special:
      return special_value(thread, operand);
    case Operand::Form::variable: {
      const AllocationId allocation = world.host.variables.at({thread.launch->kernel->module, operand.index});
      return Value::of(GlobalAddress{allocation, thread.launch->rank, operand.number}.address());
    }
    default:
      return Value::of(static_cast<std::uint64_t>(operand.number));
  }
  const Value& held = thread.registers[operand.index];
  if (operand.number == 0 && !operand.is_negated) return held;
  const std::optional<std::uint64_t> number = held.number();
  // A predicate has one byte, and an address that is no number stops its thread.
  const Byte unknown = is_opaque(held.bytes.front()) ? held.bytes.front() : opaque_byte;
  Value value = Value::filled_with(held.holds(undefined_byte) ? undefined_byte : unknown);
  if (number)
    value = Value::of(operand.is_negated ? *number ^ 1U : *number + static_cast<std::uint64_t>(operand.number));
  value.resize(operand.bytes);
  value.taint = held.taint;
  return value;
}

Thread start_thread(World& world, const Order& launch, ActorId actor) {
  Thread thread{&launch, actor};
  thread.registers.assign(launch.kernel->register_count, Value::filled_with(opaque_byte));
  thread.local.assign(launch.kernel->local_bytes, opaque_byte);
  advance(world, thread);
  return thread;
}

void advance(World& world, Thread& thread) {
  Stepper stepper(world, thread);
  while (!thread.is_parting() && stepper.step()) {
    tick();
    if (++thread.instructions > limits::instructions_of_thread) {
      throw Undecided(
          fmt::format("a thread passes the limit of {} at {}; it may never end, or else try a smaller count",
                      counted(limits::instructions_of_thread, "instruction"), thread.place()));
    }
    if (++world.instructions > limits::instructions_of_run)
      throw Undecided(fmt::format("the run passes the limit of {}; try a smaller launch",
                                  counted(limits::instructions_of_run, "instruction")));
  }
}

void finish_instruction(World& world, Thread& thread, std::span<const Value> results) {
  write_results(thread, results);
  ++thread.pc;
  advance(world, thread);
}

std::uint32_t size_of_access(const Instruction& access) {
  const std::size_t elements = access.is_load()            ? access.results.size()
                               : access.has(Modifier::cas) ? 1
                                                           : access.sources.size() - 1;
  return static_cast<std::uint32_t>(elements) * access.type.bytes;
}

std::vector<Byte> stored_bytes(World& world, const Thread& thread) {
  const Instruction& store = thread.instruction();
  std::vector<Byte> bytes;
  for (std::size_t at = 1; at < store.sources.size(); ++at) {
    const Value value = value_of(world, thread, store.sources[at]);
    world.taints.use(value.taint);
    bytes.insert(bytes.end(), value.bytes.begin(), value.bytes.begin() + store.type.bytes);
  }
  return bytes;
}

std::vector<Value> loaded_values(const Instruction& load, std::span<const Byte> bytes) {
  std::vector<Value> values(bytes.size() / load.type.bytes);
  for (std::size_t at = 0; at < values.size(); ++at) {
    std::ranges::copy(bytes.subspan(at * load.type.bytes, load.type.bytes), values[at].bytes.begin());
    values[at].resize(load.type.bytes, load.type.is_signed());
  }
  return values;
}

}  // namespace chunkproof::ptx
