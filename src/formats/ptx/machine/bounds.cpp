// Whether an access lies in memory that its thread may use in that way.
#include "formats/ptx/machine/thread.hpp"

namespace chunkproof::ptx {
namespace {

constexpr const char* check_arguments = "compare the kernel's index with the launch file's \"args\" and \"memory\"";

Halt out_of_bounds(const Instruction& access, const std::string& where, std::string advice = check_arguments) {
  const std::string size = counted(size_of_access(access), "byte");
  return {Halt::Cause::out_of_bounds, fmt::format("{} {} {}", access.is_load() ? "reads" : "writes", size, where),
          std::move(advice)};
}

Halt not_modelled(const Instruction& access, std::string_view where) {
  return {Halt::Cause::unmodelled, fmt::format("runs {} {}, which chunkproof does not model", access.name, where),
          "compare the kernel's pointers with the launch file's \"args\""};
}

/// Nothing for a generic address.
std::optional<std::uint64_t> named_window(const Instruction& access) {
  if (access.has(Modifier::shared)) return shared_window;
  if (access.has(Modifier::local)) return local_window;
  return std::nullopt;
}

std::optional<Halt> check_shared(const Host& host, const Thread& thread, Address address) {
  const Instruction& access = thread.instruction();
  const Kernel& kernel = *thread.launch->kernel;
  const std::uint64_t slot = (address - shared_window) / shared_slot_bytes;
  const std::uint64_t offset = address % shared_slot_bytes;
  if (slot >= kernel.shared.size() || offset > shared_slot_bytes / 2)
    return out_of_bounds(access, "outside all shared variables");
  std::uint64_t size = kernel.module->variables[kernel.shared[slot]].bytes;
  if (size == 0) size = static_cast<std::uint64_t>(thread.launch->shared_bytes.value_or(limits::shared_bytes));
  if (offset + size_of_access(access) <= size) return std::nullopt;
  const SharedAddress own{thread.actor.value - thread.index_in_block(), static_cast<std::uint32_t>(address)};
  return out_of_bounds(access,
                       fmt::format("at {}, which has {}", address_text(own.address(), host), counted(size, "byte")));
}

std::optional<Halt> check_private(const Thread& thread, Address address) {
  const Instruction& access = thread.instruction();
  const bool is_local = address < parameter_window;
  if (access.opcode != Opcode::load && (access.opcode != Opcode::store || !is_local))
    return not_modelled(access, "on local memory or a parameter");
  const std::size_t size = is_local ? thread.local.size() : thread.launch->parameters.size();
  if (address % window_bytes + size_of_access(access) <= size) return std::nullopt;
  return out_of_bounds(access, is_local ? "outside its local memory" : "outside the kernel's parameters");
}

std::optional<Halt> check_global(const Host& host, const Thread& thread, Address address) {
  const Instruction& access = thread.instruction();
  const std::optional<GlobalAddress> global = host.global(address);
  if (!global) {
    return out_of_bounds(access, fmt::format("at {:#x}, which lies in no allocation", address),
                         "see that the launch file has the kernel's pointers in the right order, and at the right "
                         "offsets in its structs");
  }
  const bool is_multicast = global->rank == all_ranks;
  if (access.is_multimem() && !is_multicast) return not_modelled(access, "on an address that is not from multicast()");
  if (is_multicast && !access.is_multimem() && access.opcode != Opcode::store)
    return not_modelled(access, "on a multicast address");

  const Call& call = host.call(thread.launch->call);
  for (Rank rank = is_multicast ? Rank(0) : global->rank; rank.value < host.ranks; ++rank.value) {
    const std::int64_t size = host.size_in_call(global->allocation, rank, call);
    if (global->offset < 0 || global->offset + size_of_access(access) > size) {
      const std::string extent =
          global->allocation <= output_allocation
              ? counted(static_cast<std::uint64_t>(size) / host.element_bytes(global->allocation), "element") +
                    " in this call"
              : counted(static_cast<std::uint64_t>(size), "byte");
      return out_of_bounds(access,
                           fmt::format("at {} of rank {}, which has {}", address_text(address, host), rank, extent),
                           "test the index against the count, also for a last vector that is not full; or " +
                               std::string(check_arguments));
    }
    if (!is_multicast) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Halt> check_bounds(const Host& host, const Thread& thread, Address address) {
  const Instruction& access = thread.instruction();
  const std::uint64_t window = address / window_bytes * window_bytes;
  const bool is_global = window == 0 || window > parameter_window;
  const bool names_global = access.has(Modifier::global) || access.has(Modifier::constant) || access.is_multimem();
  if ((names_global && !is_global) || named_window(access).value_or(window) != window)
    return out_of_bounds(access,
                         fmt::format("at {:#x}, which lies outside the space that the instruction names", address));

  std::optional<Halt> halt;
  if (is_global) {
    halt = check_global(host, thread, address);
  } else {
    halt = window == shared_window ? check_shared(host, thread, address) : check_private(thread, address);
  }
  if (halt) return halt;
  if (address % size_of_access(access) != 0) {
    return out_of_bounds(access, "at an address that is no multiple of that size",
                         "use vectors only where the count and the offset keep them aligned");
  }
  if (access.is_poll() && size_of_access(access) > limits::indivisible_bytes)
    return not_modelled(access, "on more than 16 bytes");
  return std::nullopt;
}

}  // namespace chunkproof::ptx
