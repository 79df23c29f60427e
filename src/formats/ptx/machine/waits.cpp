#include "formats/ptx/machine/waits.hpp"

#include <algorithm>
#include <set>

namespace chunkproof::ptx {
namespace {

bool has_done_with_polls(const Waiter& waiter) {
  return !waiter.keeps_polled([](const Value& value) { return !is_payload(value.bytes.front()); });
}

/// A strong load is no part of a spin if none follows it, or if it reads payload and there is no sentinel. The wait
/// ends before such a load, so that what it has waited for orders it.
bool ends_before(std::span<const Byte> bytes, const Waiter& waiter, const Host& host) {
  const bool is_data =
      !waiter.thread().flow().leads_to_spin || (!host.sentinel && std::ranges::none_of(bytes, is_number));
  return is_data && has_done_with_polls(waiter);
}

/// A wait that ends may also be made in two parts: before a plain load of global memory, which its first part may have
/// waited for, or before a poll that would hide its acquire.
bool is_better_parted_before(const Waiter::Look& look, const Waiter& waiter) {
  const bool gains = look.is_poll ? waiter.acquire() > waiter.thread().instruction().acquire_scope()
                                  : !SharedAddress::of(look.address);
  return gains && has_done_with_polls(waiter);
}

Move wait_move(World& world, const Thread& start, const Waiter& end, std::vector<Touch> looks) {
  Move move{
      {.kind = Record::Kind::wait, .touches = std::move(looks), .release = end.release(), .acquire = end.acquire()}};
  if (end.swap()) move.record.touches.push_back(*end.swap());
  move.record.wait = std::make_shared<Wait>(Wait{start, end.key()});
  move.after = end.thread();
  move.after->local_taint = {};
  for (Value& value : move.after->registers) {
    if (world.taints.is_polled(value.taint)) value.taint = {};
  }
  return move;
}

}  // namespace

Waiter::Waiter(World& world, Thread thread) : world_(&world), thread_(std::move(thread)) {
  // Turns that this run does not make may use any of them.
  for_each_live([&](const Value& value) { world.taints.use(value.taint); });
}

template <class Visit>
void Waiter::for_each_live(Visit&& visit) const {
  if (thread_.has_exited) return;
  const std::vector<bool>& is_live = thread_.flow().is_live;
  for (std::size_t index = 0; index < is_live.size(); ++index) {
    if (is_live[index]) visit(thread_.registers[index]);
  }
}

std::optional<Waiter::Look> Waiter::next_look() const {
  if (swap_ || !thread_.is_running() || thread_.is_parting()) return std::nullopt;
  const Instruction& instruction = thread_.instruction();
  if (thread_.ticket) return Look{thread_.address, size_of_access(instruction), true, true};
  if (!instruction.is_poll() &&
      (instruction.opcode != Opcode::load || instruction.has(Modifier::nc) || !thread_.flow().is_in_spin))
    return std::nullopt;
  return Look{thread_.address, size_of_access(instruction), instruction.is_poll()};
}

void Waiter::compare_and_swap(std::span<const Byte> bytes) {
  const Instruction& instruction = thread_.instruction();
  if (!number_in(bytes)) {
    const bool is_undefined = std::ranges::count(bytes, undefined_byte) > 0;
    thread_.halt = {is_undefined ? Halt::Cause::undefined : Halt::Cause::unmodelled,
                    is_undefined ? "compares and swaps undefined memory" : "compares and swaps payload",
                    "add with an atomic addition instead"};
    return;
  }
  const auto operand = [&](std::size_t index) {
    const Value value = value_of(*world_, thread_, instruction.sources[index]);
    return std::vector(value.bytes.begin(), value.bytes.begin() + instruction.type.bytes);
  };
  // A swap for the same value is only a poll.
  if (!std::ranges::equal(bytes, operand(1)) || operand(1) == operand(2)) return;
  swap_ = {.role = Touch::Role::write,
           .address = thread_.address,
           .size = instruction.type.bytes,
           .bytes = operand(2),
           .scope = instruction.scope()};
  release_ = std::max(release_, instruction.release_scope());
}

void Waiter::see(std::span<const Byte> bytes, TaintId taint) {
  const Instruction& instruction = thread_.instruction();
  if (thread_.is_at_wait()) {
    // A fence before this poll knows nothing of what it waits for.
    release_ = Scope::none;
    acquire_ = instruction.acquire_scope();
  }
  thread_.ticket.reset();
  if (instruction.has(Modifier::cas)) compare_and_swap(bytes);
  if (thread_.halt) return;
  std::vector<Value> values = loaded_values(instruction, bytes);
  for (Value& value : values) value.taint = taint;
  finish_instruction(*world_, thread_, values);

  while (!swap_ && thread_.is_running() && !thread_.is_parting() && thread_.instruction().opcode == Opcode::fence &&
         thread_.flow().is_in_spin) {
    release_ = std::max(release_, thread_.instruction().release_scope());
    acquire_ = std::max(acquire_, thread_.instruction().acquire_scope());
    finish_instruction(*world_, thread_);
  }
}

StateKey Waiter::key() const {
  StateKey key{thread_.has_exited ? 0 : thread_.pc + std::uint64_t{1},
               thread_.halt ? 1U : 0U,
               thread_.ticket ? 1U : 0U,
               swap_ ? swap_->address : 0,
               swap_ ? swap_->size : 0,
               swap_ ? *number_in(swap_->bytes) : 0};
  const auto add = [&](std::span<const Byte> bytes) {
    for (const Byte byte : bytes) key.push_back(world_->payloads.content_of(byte));
  };
  for_each_live([&](const Value& value) { add(value.bytes); });
  if (!thread_.has_exited) add(thread_.local);
  return key;
}

StateKey Waiter::opaque_sources() const {
  StateKey sources;
  const auto add = [&](TaintId taint) {
    for (const TaintId poll : world_->taints.polls_in(taint)) sources.push_back(poll.index());
    sources.push_back(0);
  };
  for_each_live([&](const Value& value) {
    if (value.is_partly_opaque()) add(value.taint);
  });
  add(thread_.local_taint);
  return sources;
}

bool Waiter::keeps_polled(bool (*is_meant)(const Value&)) const {
  bool is_kept = false;
  for_each_live(
      [&](const Value& value) { is_kept = is_kept || (world_->taints.is_polled(value.taint) && is_meant(value)); });
  return is_kept;
}

void limit_states(std::size_t states, const Thread& start) {
  if (states <= limits::states_of_wait) return;
  throw Undecided(fmt::format(
      "the wait at {} passes the limit of {}; let it count its turns only to trap, and not to give up or to print",
      start.place(), counted(limits::states_of_wait, "state")));
}

WaitAttempt try_wait(World& world, const Thread& thread, RecordId id) {
  Waiter waiter(world, thread);
  const TaintId taint = world.taints.new_poll();
  WaitAttempt attempt;
  std::optional<Move> first_part;
  std::set<StateKey> seen;
  while (const std::optional<Waiter::Look> look = waiter.next_look()) {
    if (thread.ticket && seen.size() == 1 && look->address != thread.address) break;
    std::vector<Byte> bytes = world.memory.read(look->address, look->size);
    if (look->is_ticket) std::copy_n(Value::of(*thread.ticket).bytes.begin(), bytes.size(), bytes.begin());
    if (!look->is_poll && !std::ranges::all_of(bytes, is_number)) break;
    if (!seen.insert(waiter.key()).second) return attempt;
    limit_states(seen.size(), thread);
    if (seen.size() > 1 && ends_before(bytes, waiter, world.host)) break;
    if (seen.size() > 1 && !first_part && is_better_parted_before(*look, waiter))
      first_part = wait_move(world, thread, waiter, attempt.looks);

    attempt.looks.push_back({.role = look->is_poll ? Touch::Role::poll : Touch::Role::glance,
                             .address = look->address,
                             .size = look->size,
                             .bytes = bytes,
                             .scope = waiter.thread().instruction().scope()});
    world.payloads.note_load(bytes, id, look->address);
    waiter.see(bytes, taint);
  }

  if (first_part) return {std::move(first_part)};

  const Halt* const halt = waiter.thread().halt ? &*waiter.thread().halt : nullptr;
  if (halt != nullptr && halt->cause == Halt::Cause::unmodelled && waiter.thread().pc == thread.pc)
    return {Move{.halt = *halt}};
  // Where it goes wrong, its loads are made one by one, as any others are.
  const bool goes_wrong =
      halt != nullptr || waiter.keeps_polled([](const Value& value) { return value.holds(undefined_byte); });
  if (goes_wrong && !thread.ticket) return {access_move(world, thread, id)};
  return {wait_move(world, thread, waiter, std::move(attempt.looks))};
}

}  // namespace chunkproof::ptx
