#include "formats/ptx/machine/meetings.hpp"

#include <algorithm>

namespace chunkproof::ptx {
namespace {

constexpr std::size_t warp_size = limits::threads_in_warp;
constexpr std::uint64_t whole_warp = 0xffff'ffff;

using Group = std::vector<const Thread*>;

/// The thread has checked that it is a number.
std::uint64_t word_of(const World& world, const Thread& thread, const Operand& operand) {
  return *value_of(world, thread, operand).number() & whole_warp;
}

std::uint64_t last_operand(const World& world, const Thread& thread) {
  return word_of(world, thread, thread.instruction().sources.back());
}

bool is_at(const Thread& thread, Opcode opcode) {
  return thread.is_running() && !thread.is_parting() && thread.instruction().opcode == opcode;
}

std::span<const Thread> warp_of(std::span<const Thread> block, std::size_t warp) {
  const std::size_t first = warp * warp_size;
  return block.subspan(first, std::min(warp_size, block.size() - first));
}

/// The threads of `mask` that have not exited, if all of them are there.
template <class IsThere>
std::optional<Group> gather(std::span<const Thread> warp, std::uint64_t mask, IsThere&& is_there) {
  Group group;
  for (std::size_t lane = 0; lane < warp.size(); ++lane) {
    if ((mask >> lane & 1U) == 0 || warp[lane].has_exited) continue;
    if (!is_there(warp[lane])) return std::nullopt;
    group.push_back(&warp[lane]);
  }
  return group;
}

Move meeting_of(const Group& group) {
  // A barrier publishes each thread's writes to the others. PTX does not promise that of a shuffle or a vote.
  const bool publishes = !is_at(*group.front(), Opcode::shuffle) && !is_at(*group.front(), Opcode::vote);
  Move move{{.kind = Record::Kind::meeting, .release = publishes ? Scope::cta : Scope::none}};
  for (const Thread* thread : group) move.record.threads.push_back(thread->actor);
  move.results.resize(group.size());
  return move;
}

Move meaningless(std::string message, std::string advice) {
  return {.halt = Halt{Halt::Cause::unmodelled, std::move(message), std::move(advice)}};
}

std::vector<Value> shuffled(const World& world, const Group& group, const Thread& thread) {
  const Instruction& shuffle = thread.instruction();
  const int lane = thread.lane();
  const auto operand = static_cast<int>(word_of(world, thread, shuffle.sources[1]) & 31U);
  const auto packed = static_cast<int>(word_of(world, thread, shuffle.sources[2]) & 0x1f1fU);
  const int segment = packed >> 8;
  const int bound = (lane & segment) | (packed & 31 & ~segment);
  int from = (lane & segment) | (operand & ~segment);
  if (shuffle.has(Modifier::up)) from = lane - operand;
  if (shuffle.has(Modifier::down)) from = lane + operand;
  if (shuffle.has(Modifier::bfly)) from = lane ^ operand;
  const bool is_in_range = shuffle.has(Modifier::up) ? from >= bound : from <= bound;

  const auto giver = std::ranges::find(group, is_in_range ? from : lane, &Thread::lane);
  const Value given = giver == group.end() ? Value::filled_with(opaque_byte)
                                           : value_of(world, **giver, (*giver)->instruction().sources[0]);
  return {given, Value::of(is_in_range ? 1 : 0)};
}

/// The result of a vote or of a barrier that reduces. `predicate` says which of the sources that is, from the end.
Value tally(const World& world, const Group& group, std::size_t predicate) {
  std::uint64_t lanes = 0;
  std::size_t count = 0;
  for (const Thread* thread : group) {
    const std::vector<Operand>& sources = thread->instruction().sources;
    if (word_of(world, *thread, sources[sources.size() - 1 - predicate]) == 0) continue;
    lanes |= std::uint64_t{1} << thread->lane();
    ++count;
  }
  using enum Modifier;
  const Instruction& instruction = group.front()->instruction();
  if (instruction.has(ballot)) return Value::of(lanes);
  if (instruction.has(popc)) return Value::of(count);
  if (instruction.has(any) || instruction.has(either)) return Value::of(count > 0 ? 1 : 0);
  return Value::of(count == group.size() || (instruction.has(uni) && count == 0) ? 1 : 0);
}

std::optional<Move> warp_move(const World& world, std::span<const Thread> warp, const Thread& thread) {
  const Instruction& instruction = thread.instruction();
  const std::uint64_t mask = last_operand(world, thread);
  if ((mask >> thread.lane() & 1U) == 0)
    return meaningless("leaves itself out of the mask of " + instruction.name,
                       "name each thread that takes part in the mask");
  const std::optional<Group> group = gather(warp, mask, [&](const Thread& other) {
    return is_at(other, instruction.opcode) && other.instruction().modifiers == instruction.modifiers &&
           last_operand(world, other) == mask;
  });
  if (!group) return std::nullopt;
  Move move = meeting_of(*group);
  if (instruction.opcode == Opcode::vote) std::ranges::fill(move.results, std::vector{tally(world, *group, 1)});
  for (std::size_t at = 0; at < group->size() && instruction.opcode == Opcode::shuffle; ++at)
    move.results[at] = shuffled(world, *group, *(*group)[at]);
  return move;
}

std::uint64_t barrier_of(const World& world, const Thread& thread) {
  return word_of(world, thread, thread.instruction().sources[0]);
}

/// 0 stands for all threads that have not exited.
std::uint64_t count_of(const World& world, const Thread& thread) {
  const Instruction& barrier = thread.instruction();
  const bool has_count = barrier.sources.size() == (barrier.has(Modifier::red) ? 3 : 2);
  return has_count ? word_of(world, thread, barrier.sources[1]) : 0;
}

/// Nothing if the threads, which are at one barrier, use it alike.
std::optional<Move> disagreement_in(const World& world, const Group& group) {
  const Thread& first = *group.front();
  const Instruction& own = first.instruction();
  const Thread* before = &first;
  bool spins_alike = true;
  for (const Thread* thread : group) {
    const Instruction& other = thread->instruction();
    if (thread->warp() == before->warp() && other.has(Modifier::aligned) && other.line != before->instruction().line) {
      return meaningless("comes to another __syncthreads() than the rest of its warp, which PTX leaves undefined",
                         "move the barrier out of the branch");
    }
    const bool reduces_alike = own.has(Modifier::red) ? own.modifiers == other.modifiers : !other.has(Modifier::red);
    if (count_of(world, *thread) != count_of(world, first) || !reduces_alike ||
        own.has(Modifier::arrive) != other.has(Modifier::arrive))
      return meaningless("uses a barrier otherwise than the threads that it meets there",
                         "give each use a barrier of its own");
    const auto is_agreed = [&](const Operand& operand) {
      return value_of(world, *thread, operand).bytes == value_of(world, first, operand).bytes;
    };
    if (own.poller.is_register() || other.poller.is_register())
      spins_alike = spins_alike && &own == &other && std::ranges::all_of(own.agreed, is_agreed);
    before = thread;
  }
  const auto polls = [&](const Thread* thread) { return value_of(world, *thread, own.poller).number() != 0; };
  if (spins_alike && (!own.poller.is_register() || std::ranges::count_if(group, polls) == 1)) return std::nullopt;
  return meaningless("spins with its whole block, but not on one thread's poll that all test alike",
                     "let one thread spin, and then meet the others at a barrier");
}

}  // namespace

// A barrier counts warps. A warp arrives once all its threads that have not exited are there.
std::optional<Move> Barriers::barrier_move(const World& world, std::span<const Thread> block,
                                           const Thread& thread) const {
  const std::uint64_t number = barrier_of(world, thread);
  const std::uint64_t count = count_of(world, thread);
  const bool only_arrives = thread.instruction().has(Modifier::arrive);
  if (number >= rounds_.size() || count % warp_size != 0 || (only_arrives && count == 0))
    return meaningless("names a barrier or a count that a block does not have",
                       "use barriers 0 to 15, and counts of whole warps");
  const auto is_there = [&](const Thread& other) {
    return is_at(other, Opcode::barrier) && barrier_of(world, other) == number;
  };
  std::optional<Group> group = gather(warp_of(block, thread.warp()), whole_warp, is_there);
  if (!group) return std::nullopt;

  const Round& round = rounds_[number];
  std::uint64_t arrived = round.arrivals.size() * warp_size;
  const auto has_arrived = [&](const Thread* other) { return (round.warps >> other->warp() & 1U) != 0; };
  if ((arrived > 0 && round.count != count) || (only_arrives && arrived + warp_size >= count) || has_arrived(&thread))
    return meaningless("comes to a barrier whose arrivals do not fit its count", "give each use a barrier of its own");
  if (!only_arrives) {
    group->clear();
    bool is_any_missing = false;
    for (std::size_t first = 0; first < block.size() && (count == 0 || arrived < count); first += warp_size) {
      const std::optional<Group> warp = gather(warp_of(block, first / warp_size), whole_warp, [&](const Thread& other) {
        return is_there(other) && !other.instruction().has(Modifier::arrive) && !has_arrived(&other);
      });
      if (!warp && count == 0) return std::nullopt;
      is_any_missing = is_any_missing || !warp;
      if (!warp || warp->empty()) continue;
      group->insert(group->end(), warp->begin(), warp->end());
      arrived += warp_size;
    }
    if (arrived < count && is_any_missing) return std::nullopt;
    if (arrived < count)
      return meaningless("waits at a barrier for more threads than are left in its block",
                         "compare the barrier's count with the launch file's \"block\"");
  }
  if (std::optional<Move> refusal = disagreement_in(world, *group)) return refusal;

  Move move = meeting_of(*group);
  if (!only_arrives) move.record.previous = round.arrivals;
  if (count != 0 || round.last_had_count) move.record.earlier_round = round.last;
  if (thread.instruction().has(Modifier::red)) std::ranges::fill(move.results, std::vector{tally(world, *group, 0)});
  return move;
}

std::optional<Move> Barriers::move_of(const World& world, std::span<const Thread> block, const Thread& thread) const {
  const std::span<const Thread> warp = warp_of(block, thread.warp());
  if (thread.is_parting()) {
    const std::optional<Group> group =
        gather(warp, whole_warp, [](const Thread& other) { return other.is_running() && other.is_parting(); });
    return group ? std::optional(meeting_of(*group)) : std::nullopt;
  }
  return thread.instruction().opcode == Opcode::barrier ? barrier_move(world, block, thread)
                                                        : warp_move(world, warp, thread);
}

void Barriers::note(const World& world, const Thread& thread, RecordId id) {
  if (!is_at(thread, Opcode::barrier)) return;
  Round& round = rounds_[barrier_of(world, thread)];
  if (thread.instruction().has(Modifier::arrive)) {
    round.arrivals.push_back(id);
    round.warps |= 1U << static_cast<unsigned>(thread.warp());
    round.count = count_of(world, thread);
  } else {
    round = {.last = id, .last_had_count = count_of(world, thread) != 0};
  }
}

}  // namespace chunkproof::ptx
