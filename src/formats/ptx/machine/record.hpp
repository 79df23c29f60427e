// What one action of a run has done.
#pragma once

#include <memory>
#include <vector>

#include "formats/ptx/machine/thread.hpp"

namespace chunkproof::ptx {

struct Touch {
  enum class Role : std::uint8_t {
    read,
    /// A strong load in a wait or its look at a ticket, and a plain load there.
    poll,
    glance,
    write,
    /// An atomic addition. The touch before it reads what it adds to.
    add,
    /// The caller leaves the bytes undefined, or uses them in a way that is not known.
    spoil,
    claim,
    /// The caller takes one element of its output. `address` is the element's number.
    result,
  };

  Role role = Role::read;
  Address address = 0;
  std::uint32_t size = 0;
  /// What a write or an addition leaves, what a wait sees, or the first byte of a result.
  std::vector<Byte> bytes;
  /// A read matters only if this is used.
  TaintId taint;
  bool is_undefined = false;
  /// The parts of an action are each indivisible, and happen in any order.
  std::uint16_t part = 0;
  /// For an addition of a number.
  std::optional<std::uint64_t> amount;
  /// For a poll or a write.
  Scope scope = Scope::sys;

  bool changes_memory() const { return role == Role::write || role == Role::add || role == Role::spoil; }
  bool is_in_wait() const { return role == Role::poll || role == Role::glance; }
};

/// All of a thread that can still matter, and the effect of a compare-and-swap that has succeeded.
using StateKey = std::vector<std::uint64_t>;

struct Wait {
  Thread start;
  StateKey end;
};

struct Record {
  /// The first record of a run is its `setup`, which stands for the initial content of memory.
  enum class Kind : std::uint8_t { setup, order, access, fence, wait, meeting };

  Kind kind = Kind::setup;
  /// Of a meeting, its first thread.
  ActorId actor;
  /// Of a meeting, all of them.
  std::vector<ActorId> threads;
  /// How many actions the actor has made before.
  std::int32_t number = 0;
  /// What its stream does, or the launch of its thread.
  const Order* order = nullptr;
  /// Of a wait, the first.
  const Instruction* instruction = nullptr;

  /// The actions that it directly follows, in ascending order: by program order, a barrier, a launch or a kernel's end.
  std::vector<RecordId> previous;
  /// The last launch or meeting of its thread. Nothing for a meeting or an order.
  Maybe<RecordId> root;
  /// For a barrier with a count, the round that all its arrivals must follow.
  Maybe<RecordId> earlier_round;
  /// For a griddepcontrol.wait of an overlapping launch, the end of what that overlaps. It is among `previous`, except
  /// in the meeting of a last block, which only follows such a wait.
  Maybe<RecordId> awaited;

  std::vector<Touch> touches;
  Scope release = Scope::none;
  Scope acquire = Scope::none;
  /// It is an atomic addition whose result is used. Its thread's next action is a wait that begins by looking at that.
  bool draws_ticket = false;
  /// It is made by whichever block is the last to draw a ticket, so it counts as that of a block of its own.
  bool is_of_last_block = false;
  /// For a ticket that only tells which block is last, the first of its round.
  Maybe<RecordId> round;
  std::shared_ptr<const Wait> wait;

  std::span<const ActorId> actors() const { return threads.empty() ? std::span(&actor, 1) : threads; }
  bool is_order(Order::Kind what) const { return kind == Kind::order && order->kind == what; }
  bool takes_ticket() const { return wait && wait->start.ticket; }
  /// Needs the action of a thread.
  std::string place() const { return place_text(*order->kernel, *instruction); }
};

/// An action that can happen now.
struct Move {
  Record record;
  /// What each of its threads gets as the instruction's results.
  std::vector<std::vector<Value>> results;
  /// The thread after a wait.
  std::optional<Thread> after;
  /// It is set in place of all the above where threads meet in a way that has no meaning.
  std::optional<Halt> halt;
};

/// The load, store, atomic or fence at the thread's `pc`. `id` is the record that it will be.
Move access_move(World& world, const Thread& thread, RecordId id);

/// What the caller or a copy does to memory.
std::vector<Touch> touches_of(World& world, const Order& order, RecordId id);

}  // namespace chunkproof::ptx
