#include <algorithm>

#include "formats/ptx/machine/record.hpp"

namespace chunkproof::ptx {
namespace {

/// The address on each rank, for a multicast one.
std::vector<Address> targets_of(const Host& host, Address address) {
  std::optional<GlobalAddress> global = host.global(address);
  if (!global || global->rank != all_ranks) return {address};
  std::vector<Address> targets;
  for (global->rank = Rank(0); global->rank.value < host.ranks; ++global->rank.value)
    targets.push_back(global->address());
  return targets;
}

/// What is computed from undefined memory is defined once it is stored, though nothing is known of it.
std::vector<Byte> as_stored(std::vector<Byte> bytes) {
  std::ranges::replace(bytes, undefined_byte, opaque_byte);
  return bytes;
}

class AccessMaker {
 public:
  AccessMaker(World& world, const Thread& thread, RecordId id)
      : world_(world), thread_(thread), access_(thread.instruction()), id_(id) {}

  Move make() && {
    Record& record = move_.record;
    const bool only_orders = access_.opcode == Opcode::fence || access_.opcode == Opcode::await_earlier_grid ||
                             access_.opcode == Opcode::release_later_grid;
    record.kind = only_orders ? Record::Kind::fence : Record::Kind::access;
    record.release = access_.release_scope();
    record.acquire = access_.acquire_scope();
    move_.results.emplace_back();
    if (only_orders) return std::move(move_);
    for (const Address address : targets_of(world_.host, thread_.address)) {
      if (access_.opcode == Opcode::store) {
        store(address);
      } else if (access_.opcode == Opcode::atomic) {
        update(address);
      } else {
        load(address);
      }
    }
    return std::move(move_);
  }

 private:
  Value read_element(Address address, TaintId taint) {
    Value value{.taint = taint};
    const std::span<Byte> bytes = std::span(value.bytes).first(access_.type.bytes);
    world_.memory.read(address, bytes);
    world_.payloads.note_load(bytes, id_, address);
    move_.record.touches.push_back({.address = address,
                                    .size = access_.type.bytes,
                                    .taint = taint,
                                    .is_undefined = value.holds(undefined_byte),
                                    .part = part_});
    return value;
  }

  void load(Address address) {
    std::vector<Value>& results = move_.results.front();
    for (std::size_t at = 0; at < access_.results.size(); ++at) {
      const bool is_first = at == results.size();
      Value value =
          read_element(address + at * access_.type.bytes, is_first ? world_.taints.new_load() : results[at].taint);
      if (is_first) {
        value.resize(access_.type.bytes, access_.type.is_signed());
        results.push_back(value);
      } else {
        results[at].bytes = updated(access_, results[at], value, world_.payloads).bytes;
      }
    }
  }

  void write(Touch::Role role, Address address, std::span<const Byte> bytes) {
    move_.record.touches.push_back({.role = role,
                                    .address = address,
                                    .size = static_cast<std::uint32_t>(bytes.size()),
                                    .bytes = as_stored({bytes.begin(), bytes.end()}),
                                    .part = part_++,
                                    .scope = access_.scope()});
  }

  void store(Address address) {
    const std::vector<Byte> bytes = stored_bytes(world_, thread_);
    const std::size_t size = std::min<std::size_t>(bytes.size(), limits::indivisible_bytes);
    for (std::size_t at = 0; at < bytes.size(); at += size)
      write(Touch::Role::write, address + at, std::span(bytes).subspan(at, size));
  }

  bool draws_ticket(Address address) const {
    const bool counts = access_.has(Modifier::add) || access_.has(Modifier::inc) || access_.has(Modifier::dec);
    if (!counts || access_.type.is_floating() || access_.results.size() != 1) return false;
    const Operand& result = access_.results.front();
    return result.is_register() && thread_.launch->kernel->flow[thread_.pc + 1].is_live[result.index] &&
           value_of(world_, thread_, access_.sources[1]).number() &&
           number_in(world_.memory.read(address, access_.type.bytes));
  }

  void update(Address first) {
    const unsigned size = access_.type.bytes;
    const bool swaps = access_.has(Modifier::cas);
    move_.record.draws_ticket = draws_ticket(first);
    const bool adds = access_.has(Modifier::add) || move_.record.draws_ticket;
    for (std::size_t at = swaps ? 2 : 1; at < access_.sources.size(); ++at) {
      const Address address = swaps ? first : first + (at - 1) * size;
      // An addition commutes with others, and an exchange is a store, for as long as their results are not used. The
      // use of a ticket is left to its wait.
      const Value old =
          read_element(address, adds || access_.has(Modifier::exch) ? world_.taints.new_load() : TaintId());
      Value operand = value_of(world_, thread_, access_.sources[at]);
      world_.taints.use(operand.taint);
      operand.resize(size);
      move_.results.front().push_back(old);

      Value compared = value_of(world_, thread_, access_.sources[1]);
      compared.resize(size);
      if (swaps && old.bytes != compared.bytes) return;
      const Value result = updated(access_, old, operand, world_.payloads);
      write(adds ? Touch::Role::add : Touch::Role::write, address, std::span(result.bytes).first(size));
      if (access_.has(Modifier::add) && !access_.type.is_floating())
        move_.record.touches.back().amount = operand.number();
    }
  }

  World& world_;
  const Thread& thread_;
  const Instruction& access_;
  RecordId id_;
  Move move_;
  std::uint16_t part_ = 0;
};

}  // namespace

Move access_move(World& world, const Thread& thread, RecordId id) {
  return AccessMaker(world, thread, id).make();
}

}  // namespace chunkproof::ptx
