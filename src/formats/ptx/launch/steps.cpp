// Reads what a call enqueues, and checks it against the kernel.
#include <algorithm>
#include <bit>
#include <utility>

#include "formats/ptx/launch/launch.hpp"
#include "formats/ptx/machine/values.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::ptx {
namespace {

std::string dimensions_text(const Dimensions& dimensions) {
  return fmt::format("[{}, {}, {}]", dimensions.along[0], dimensions.along[1], dimensions.along[2]);
}

Dimensions read_extent(const JsonInput& field, const Bindings& bindings, std::int64_t most_in_all) {
  const std::vector<JsonInput> axes = field.is_array() ? field.items() : std::vector{field};
  if (axes.empty() || axes.size() > 3) field.reject("must be one number, or a list of up to three");
  Dimensions extent;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    extent.along[axis] = evaluate_between(axes[axis], bindings, 1, most_in_all);
  if (extent.count() > most_in_all)
    field.reject(fmt::format("makes {} in all, and the limit is {}", extent.count(), most_in_all));
  return extent;
}

void check_block(const JsonInput& field, const Dimensions& block, const Function& entry) {
  if (entry.required_block && block != *entry.required_block) {
    field.reject(fmt::format("is {}, and the kernel is compiled for {}; Triton has 32 threads for each of num_warps",
                             dimensions_text(block), dimensions_text(*entry.required_block)));
  }
  if (entry.largest_block && block.count() > entry.largest_block->count()) {
    field.reject(fmt::format("makes {} threads, and the kernel's launch bounds allow {}", block.count(),
                             entry.largest_block->count()));
  }
}

std::vector<std::uint8_t> read_arguments(HostReading& reading, const JsonInput& step, const Bindings& bindings,
                                         const Kernel& kernel) {
  const std::vector<JsonInput> arguments = step.items_of("args");
  if (arguments.size() != kernel.parameters.size()) {
    const std::vector<std::string> sizes = transformed(kernel.parameters, [&](const Kernel::Parameter& parameter) {
      return std::to_string(kernel.module->variables[parameter.variable].bytes);
    });
    const bool may_be_triton =
        kernel.entry->required_block && arguments.size() < sizes.size() && arguments.size() + 2 >= sizes.size();
    step.find("args").value_or(step).reject(
        fmt::format("has {}, and {} takes {}{}{}", counted(arguments.size(), "argument"), kernel.entry->name,
                    sizes.size(), sizes.empty() ? "" : fmt::format(", of {} bytes", listed(sizes)),
                    may_be_triton ? "; Triton adds pointers at the end, which can be 0" : ""));
  }
  std::vector<std::uint8_t> block(kernel.parameter_bytes);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Variable& parameter = kernel.module->variables[kernel.parameters[at].variable];
    const bool is_scalar =
        parameter.bytes > 0 && parameter.bytes <= sizeof(Address) && std::has_single_bit(parameter.bytes);
    const std::vector<std::uint8_t> bytes = lay_out(
        arguments[at], bindings, reading.budget, is_scalar ? static_cast<unsigned>(parameter.bytes) : sizeof(Address));
    if (bytes.size() > parameter.bytes) {
      arguments[at].reject(
          fmt::format("has {}, and its parameter has {}", counted(bytes.size(), "byte"), parameter.bytes));
    }
    if (parameter.is_pointer && !arguments[at].is_array() && !arguments[at].is_object()) {
      Address address = 0;
      for (std::size_t byte = 0; byte < bytes.size(); ++byte) address |= Address{bytes[byte]} << (8 * byte);
      if (address != 0 && !reading.host.global(address))
        arguments[at].reject(fmt::format("is {}, and its parameter is a pointer", static_cast<std::int64_t>(address)));
    }
    std::ranges::copy(bytes, block.begin() + static_cast<std::ptrdiff_t>(kernel.parameters[at].offset));
  }
  return block;
}

/// Allocates a global variable on each rank, with those that it points to.
AllocationId allocate_variable(Host& host, const Module& module, std::uint32_t index, const JsonInput& step) {
  const auto [entry, is_new] = host.variables.try_emplace({&module, index}, host.allocations.size());
  const AllocationId allocation = entry->second;
  if (!is_new) return allocation;
  if (host.allocations.size() == limits::allocations) step.reject("the kernel has too many global variables");
  const Variable& variable = module.variables[index];
  const Allocation::Content content{static_cast<std::int64_t>(variable.bytes), variable.initial, {0}};
  host.allocations.push_back({demangled(variable.name), {static_cast<std::size_t>(host.ranks), content}});
  for (const Variable::Pointer& pointer : variable.pointers) {
    if (!pointer.variable || module.variables[*pointer.variable].space != Space::global) {
      host.obstacle = fmt::format("the variable {} holds an address that chunkproof does not model", variable.name);
      continue;
    }
    const AllocationId target = allocate_variable(host, module, *pointer.variable, step);
    for (Rank rank(0); rank.value < host.ranks; ++rank.value) {
      const Address address = GlobalAddress{target, rank, pointer.offset}.address();
      std::vector<std::uint8_t>& data = host.allocations[allocation.index()].contents[rank.index()].data;
      for (std::size_t byte = 0; byte < sizeof address; ++byte)
        data[pointer.at + byte] = static_cast<std::uint8_t>(address >> (8 * byte));
    }
  }
  return allocation;
}

void note_obstacles(Host& host, const Kernel& kernel) {
  if (kernel.module->architecture < 70)
    host.obstacle = "before sm_70 the threads of a warp get no turns of their own; compile for sm_70 or later";
  if (kernel.entry->needs_cluster)
    host.obstacle =
        fmt::format("{} runs in clusters of several blocks, which chunkproof does not model", kernel.entry->name);
}

void count_threads(Host& host, const JsonInput& step, Order& launch) {
  const std::int64_t resident = launch.grid.count() * launch.block.count() * host.ranks;
  if (resident > limits::resident_threads || host.actor_count + resident / host.ranks > limits::threads) {
    step["grid"].reject(fmt::format("passes the limit of {} in one launch on all ranks, or of {} in all calls",
                                    counted(limits::resident_threads, "thread"), counted(limits::threads, "thread")));
  }
  const std::uint64_t state = launch.kernel->register_count * sizeof(Value) + launch.kernel->local_bytes * sizeof(Byte);
  if (state * static_cast<std::uint64_t>(resident) > limits::thread_state_bytes) {
    step["grid"].reject(fmt::format("makes threads whose registers and local memory pass the limit of {}",
                                    byte_size_text(limits::thread_state_bytes)));
  }
  launch.first_thread = ActorId(std::exchange(host.actor_count, host.actor_count + launch.thread_count()));
}

Order read_launch_step(HostReading& reading, const JsonInput& step, const Bindings& bindings, Order order) {
  step.allow_only({"kernel", "grid", "block", "args", "shared", "ptx", "overlap", "when", "comment"});
  const JsonInput file = step.contains("ptx") ? step["ptx"] : reading.root["ptx"];
  const Kernel& kernel =
      reading.library.kernel(with_values(file, bindings), file, with_values(step["kernel"], bindings), step["kernel"]);
  order.kind = Order::Kind::launch;
  order.kernel = &kernel;
  order.grid = read_extent(step["grid"], bindings, limits::resident_threads);
  order.block = read_extent(step["block"], bindings, limits::threads_in_block);
  check_block(step["block"], order.block, *kernel.entry);
  order.parameters = read_arguments(reading, step, bindings, kernel);
  if (const auto shared = step.find("shared"))
    order.shared_bytes = evaluate_between(*shared, bindings, 0, limits::shared_bytes);
  count_threads(reading.host, step, order);
  note_obstacles(reading.host, kernel);
  for (const Instruction& instruction : kernel.code) {
    for (const Operand& source : instruction.sources) {
      if (source.form == Operand::Form::variable) allocate_variable(reading.host, *kernel.module, source.index, step);
    }
  }
  return order;
}

bool may_overlap(const JsonInput& step, const Kernel& kernel) {
  if (const auto overlap = step.find("overlap")) return overlap->boolean();
  return std::ranges::count(kernel.code, Opcode::await_earlier_grid, &Instruction::opcode) > 0;
}

/// A kernel can overlap another, or the caller's filling of its buffers, but no copy.
void enqueue_launch(Host& host, Order launch, bool overlaps) {
  std::vector<Order>& own = host.streams[launch.rank.index()];
  std::vector<Order>& others = host.streams[host.stream_of_overlaps(launch.rank).index()];
  const Order end{.kind = Order::Kind::end,
                  .rank = launch.rank,
                  .call = launch.call,
                  .step = launch.step,
                  .first_thread = launch.first_thread};
  launch.first_of_row = launch.first_thread;
  if (overlaps && own.back().kind != Order::Kind::copy) {
    launch.kind = Order::Kind::overlap;
    launch.awaited = static_cast<std::int32_t>(own.size()) - 1;
    own.back().is_overlapped = true;
    if (own.back().kind == Order::Kind::end) {
      Order& before = own[own.size() - 2].is_launch() ? own[own.size() - 2] : others.back();
      before.is_overlapped = true;
      launch.first_of_row = before.first_of_row;
    }
    others.push_back(std::move(launch));
  } else {
    own.push_back(std::move(launch));
  }
  own.push_back(end);
}

}  // namespace

void read_step(HostReading& reading, const JsonInput& step, const Bindings& bindings, Order order) {
  if (!step.contains("copy")) {
    order = read_launch_step(reading, step, bindings, order);
    return enqueue_launch(reading.host, order, may_overlap(step, *order.kernel));
  }
  step.allow_only({"copy", "to", "bytes", "when", "comment"});
  const Call& call = reading.host.call(order.call);
  order.kind = Order::Kind::copy;
  order.bytes = evaluate_between(step["bytes"], bindings, 0, limits::copied_bytes);
  order.from = read_buffer(reading, step["copy"], bindings, call, order.bytes);
  order.to = read_buffer(reading, step["to"], bindings, call, order.bytes);
  const Address apart = std::max(order.from, order.to) - std::min(order.from, order.to);
  if (apart != 0 && apart < static_cast<Address>(order.bytes)) step["to"].reject("overlaps what is copied");
  // A host may skip a copy that does nothing, so that must not keep kernels from overlapping.
  if (apart != 0 && order.bytes != 0) reading.host.streams[order.rank.index()].push_back(order);
}

}  // namespace chunkproof::ptx
