#include "formats/ptx/run/last_block.hpp"

#include <algorithm>
#include <map>

#include "formats/ptx/run/tails.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

struct Round {
  /// The looks at its tickets and their blocks, in the order of the recording.
  std::vector<RecordId> looks;
  std::vector<Drawer> drawers;
  /// Which of the two forms it has.
  bool ends_blocks = false;
  /// For each block, in the recording.
  std::vector<Tail> tails;
  /// What each block has done by the time of its tail, when it is the last.
  Fences fences{Scope::sys, Scope::sys};
  Maybe<RecordId> awaited;

  /// The place of a block's ticket in a rotated order, which is never the recorded one.
  std::size_t place(std::size_t drawer, std::size_t rotation) const {
    return (drawer + 1 + rotation % (looks.size() - 1)) % looks.size();
  }
};

/// This only chooses what to try. A ticket that leads nowhere else, or to a spin, is left to its wait.
bool seems_to_find_last_block(const Round& round, const Recording& recording) {
  const Record& last = recording[round.looks.back()];
  if (round.looks.size() < 2 || last.touches.size() > 1 || last.order->is_overlapped) return false;
  World& world = recording.machine->world();
  const auto operand_of = [&](const Record& look) {
    return value_of(world, look.wait->start, look.instruction->sources[1]).bytes;
  };
  const auto is_alike = [&](RecordId id) {
    const Record& look = recording[id];
    return look.instruction == last.instruction && operand_of(look) == operand_of(last) && look.touches.size() == 1;
  };
  Waiter as_first(world, last.wait->start);
  as_first.see(recording[round.looks.front()].touches.front().bytes, {});
  return std::ranges::all_of(round.looks, is_alike) && as_first.key() != last.wait->end;
}

std::vector<Round> rounds_of(const Recording& recording, const Traces& recorded) {
  std::map<std::pair<ActorId, Address>, Round> by_counter;
  for (const Record& ticket : recording.records) {
    if (!ticket.draws_ticket) continue;
    const RecordId id = recorded.of(ticket.actor)[static_cast<std::size_t>(ticket.number) + 1];
    const Record& look = recording[id];
    Round& round = by_counter[{look.order->first_thread, look.wait->start.address}];
    round.looks.push_back(id);
    round.drawers.push_back({look.actor, static_cast<std::size_t>(ticket.number), recording.host.block_of(look.actor),
                             look.order->block_size()});
  }
  std::vector<Round> rounds;
  for (auto& [counter, round] : by_counter) {
    std::set<ActorId> blocks;
    for (const Drawer& drawer : round.drawers) blocks.insert(drawer.first_thread);
    if (blocks.size() == round.looks.size() && seems_to_find_last_block(round, recording))
      rounds.push_back(std::move(round));
  }
  return rounds;
}

/// A run in which each round's tickets are drawn in a rotated order.
struct RotatedRun {
  RotatedRun(const Recording& recording, const std::vector<Round>& rounds, std::size_t rotation)
      : machine(recording.host, recording.machine->world().memory.written()) {
    machine.world().payloads.number_as(recording.machine->world().payloads);
    std::map<ActorId, std::size_t> held;
    std::map<std::pair<ActorId, std::size_t>, ActorId> next_after;
    for (const Round& round : rounds) {
      for (std::size_t at = 0; at < round.drawers.size(); ++at) {
        if (round.place(at, rotation) == 0) continue;
        const Drawer& before = round.drawers[(at == 0 ? round.drawers.size() : at) - 1];
        held[round.drawers[at].thread] = round.drawers[at].action;
        next_after[{before.thread, before.action}] = round.drawers[at].thread;
      }
    }
    const auto is_held = [&](Delay action) {
      const auto found = held.find(ActorId(action.actor));
      return found != held.end() && std::cmp_equal(found->second, action.action);
    };
    machine.run({.is_held = is_held}, [&](Record record) {
      if (const auto next = next_after.find({record.actor, record.number}); next != next_after.end()) {
        held.erase(next->second);
        machine.wake(next->second);
      }
      records.push_back(std::move(record));
    });
  }

  Machine machine;
  std::vector<Record> records{Record()};
};

/// Takes in the block that is the last in that run. Throws Undecided.
void note_last_block(Round& round, const Traces& traces, const Drawer& drawer, const Tail& tail) {
  if (!round.ends_blocks && may_be_held_up(traces, drawer, tail))
    throw Undecided("the last block can have to wait between its ticket and what it alone does");
  const Fences own = fences_before(traces, drawer, tail);
  round.fences = {std::min(round.fences.release, own.release), std::min(round.fences.acquire, own.acquire)};
  if (!awaited_before_ticket(traces, drawer)) round.awaited = {};
}

/// Needs a run in which the round has another last block.
void find_tails(Round& round, const Traces& recorded, const Traces& rotated) {
  for (const Drawer& drawer : round.drawers) {
    const std::optional<Tail> tail = tail_after_ticket(recorded, drawer);
    if (!tail || (&drawer != &round.drawers.back() && !stays_in_block(recorded, *tail))) break;
    round.tails.push_back(*tail);
  }
  round.ends_blocks = round.tails.size() == round.drawers.size();
  if (round.ends_blocks) return;
  round.tails.clear();
  for (const Drawer& drawer : round.drawers)
    round.tails.push_back(tail_between(recorded, &drawer == &round.drawers.back() ? rotated : recorded, drawer));
  if (!stays_out_of_block(recorded, round.tails.back()))
    throw Undecided(
        "the last block has a wait, a barrier or shared memory of its own, and the ticket does not end all "
        "other work of its block");
}

/// Of the recording with one rotated run. Its members throw Undecided.
class Comparison {
 public:
  Comparison(const Traces& recorded, const Traces& rotated, const Host& host)
      : recorded_(recorded), rotated_(rotated), host_(host), is_compared_(static_cast<std::size_t>(host.actor_count)) {}

  void compare_round(Round& round, std::size_t rotation) {
    for (std::size_t at = 0; at < round.drawers.size(); ++at) {
      const Drawer& drawer = round.drawers[at];
      const std::size_t place = round.place(at, rotation);
      const std::span<const RecordId> own = rotated_.of(drawer.thread);
      if (own.size() <= drawer.action + 1 || !rotated_[own[drawer.action + 1]].takes_ticket() ||
          rotated_[own[drawer.action + 1]].wait->start.ticket != recorded_[round.looks[place]].wait->start.ticket)
        throw Undecided("the tickets are other ones when they are drawn in another order");
      if (rotated_[own[drawer.action + 1]].touches.size() > 1)
        throw Undecided("some tickets lead to a spin on the counter");
      const bool is_last = place + 1 == round.drawers.size();
      const std::optional<Tail> tail = round.ends_blocks
                                           ? tail_after_ticket(rotated_, drawer)
                                           : tail_between(rotated_, is_last ? recorded_ : rotated_, drawer);
      if (!tail) throw Undecided("no __syncthreads() lies between a block's work and its ticket");
      compare_block(drawer, round.tails[at], *tail, is_last ? round.tails.back() : round.tails.front());
      if (is_last) note_last_block(round, rotated_, drawer, *tail);
    }
  }

  void compare_other_threads() const {
    for (ActorId thread(host_.streams.size()); thread.value < host_.actor_count; ++thread.value) {
      if (!is_compared_[thread.index()]) require_same(recorded_.of(thread), rotated_.of(thread));
    }
  }

 private:
  static std::vector<RecordId> without(std::span<const RecordId> trace, std::span<const RecordId> tail) {
    std::vector<RecordId> rest(trace.data(), tail.data());
    rest.insert(rest.end(), tail.data() + tail.size(), trace.data() + trace.size());
    return rest;
  }

  void compare_block(const Drawer& drawer, const Tail& recorded_tail, const Tail& rotated_tail, const Tail& model) {
    for (std::size_t index = 0; index < model.size(); ++index) {
      const ActorId thread(drawer.first_thread.index() + index);
      if (is_compared_[thread.index()]) throw Undecided("a block draws such tickets from two counters");
      is_compared_[thread.index()] = true;
      require_same(model[index], rotated_tail[index]);
      require_same(without(recorded_.of(thread), recorded_tail[index]),
                   without(rotated_.of(thread), rotated_tail[index]));
    }
  }

  void require_same(std::span<const RecordId> own, std::span<const RecordId> other) const {
    const auto is_same = [&](RecordId left, RecordId right) { return recorded_.matches(left, rotated_, right); };
    const auto [left, right] = std::ranges::mismatch(own, other, is_same);
    if (left == own.end() && right == other.end()) return;
    const Record& record = left != own.end() ? recorded_[*left] : rotated_[*right];
    throw Undecided(fmt::format("what happens at {} depends on which block has which ticket", record.place()));
  }

  const Traces& recorded_;
  const Traces& rotated_;
  const Host& host_;
  std::vector<bool> is_compared_;
};

/// Throws Undecided.
void compare_rotations(const Recording& recording, const Traces& recorded, std::vector<Round>& rounds) {
  std::size_t most_blocks = 0;
  for (const Round& round : rounds) most_blocks = std::max(most_blocks, round.drawers.size());
  for (std::size_t rotation = 0; rotation + 1 < most_blocks; ++rotation) {
    RotatedRun run(recording, rounds, rotation);
    if (!run.machine.has_ended()) throw Undecided("a run with the tickets in another order does not end");
    const Traces rotated(run.records, run.machine.world());
    Comparison comparison(recorded, rotated, recording.host);
    for (Round& round : rounds) {
      if (rotation == 0) {
        find_tails(round, recorded, rotated);
        round.awaited = awaited_before_ticket(recorded, round.drawers.back());
        note_last_block(round, recorded, round.drawers.back(), round.tails.back());
      }
      comparison.compare_round(round, rotation);
    }
    comparison.compare_other_threads();
  }
}

/// The looks become fences that order nothing. The last becomes a meeting of all the tickets, which the tail follows.
void join_tickets(const Round& round, std::vector<Record>& records) {
  std::vector<RecordId> tickets;
  for (const RecordId id : round.looks) {
    Record& look = records[id.index()];
    tickets.push_back(look.previous.front());
    look.kind = Record::Kind::fence;
    look.touches.clear();
    look.wait = nullptr;
    look.release = Scope::none;
    look.acquire = look.instruction->acquire_scope();
  }
  std::ranges::sort(tickets);
  Record& meeting = records[round.looks.back().index()];
  meeting.kind = Record::Kind::meeting;
  meeting.previous = std::move(tickets);
  meeting.root = {};
  meeting.release = round.fences.release;
  meeting.acquire = round.fences.acquire;
  meeting.awaited = round.awaited;
  meeting.is_of_last_block = true;
  for (const std::span<const RecordId> part : round.tails.back()) {
    for (const RecordId id : part) {
      Record& record = records[id.index()];
      record.is_of_last_block = true;
      if (record.root && *record.root < round.looks.back()) record.root = round.looks.back();
    }
  }
}

/// Takes the meeting and the tail out of their threads' program order.
void detach_tail(const Round& round, std::vector<Record>& records) {
  const RecordId meeting = round.looks.back();
  const Order& launch = *records[meeting.index()].order;
  std::map<RecordId, RecordId> replacements{{meeting, records[meeting.index()].previous.back()}};
  for (const std::span<const RecordId> part : round.tails.back()) {
    if (part.empty()) continue;
    const RecordId before = std::exchange(records[part.front().index()].previous.front(), meeting);
    replacements[part.back()] = before == meeting ? replacements[meeting] : before;
    for (const RecordId id : part) records[id.index()].root = meeting;
  }
  for (Record& record : std::span(records).subspan(meeting.index())) {
    if (record.is_of_last_block) continue;
    std::set<RecordId> previous;
    for (const RecordId id : record.previous) previous.insert(replacements.contains(id) ? replacements[id] : id);
    const bool ends_launch = record.is_order(Order::Kind::end) && record.order->first_thread == launch.first_thread;
    if (ends_launch) {
      for (const auto& [last_of_tail, replacement] : replacements) previous.insert(last_of_tail);
    }
    record.previous.assign(previous.begin(), previous.end());
    if (ends_launch) return;
  }
}

void mark_tickets(const std::vector<Round>& rounds, std::vector<Record>& records, bool are_rounds) {
  for (const Round& round : rounds) {
    for (const RecordId look : round.looks)
      records[records[look.index()].previous.front().index()].round =
          are_rounds ? round.looks.front() : Maybe<RecordId>();
  }
}

}  // namespace

void let_any_block_be_last(Recording& recording) {
  if (std::ranges::none_of(recording.records, &Record::draws_ticket)) return;
  const Traces recorded(recording.records, recording.machine->world());
  std::vector<Round> rounds = rounds_of(recording, recorded);
  mark_tickets(rounds, recording.records, true);
  if (const std::optional<std::string> flaw = attempt([&] { compare_rotations(recording, recorded, rounds); })) {
    check_time();
    mark_tickets(rounds, recording.records, false);
    recording.flaw_of_last_block = *flaw;
    return;
  }
  recording.varying_stores = recorded.varying_stores();
  for (const Round& round : rounds) {
    recording.launches_with_last_block.insert(recording[round.looks.back()].order);
    join_tickets(round, recording.records);
    if (!round.ends_blocks) detach_tail(round, recording.records);
  }
}

}  // namespace chunkproof::ptx
