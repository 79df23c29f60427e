#include "formats/mscclpp/replay.hpp"

#include <algorithm>
#include <set>

#include "formats/mscclpp/machine.hpp"

namespace chunkproof::mscclpp {

namespace {

class PlanReplay : public Replay {
 public:
  PlanReplay(const Plan& plan, const Execution& execution)
      : plan_(plan),
        execution_(execution),
        machine_(plan, execution),
        logs_(execution.counters.size() * execution.calls.size()) {
    syncs_before_.reserve(execution.moves.size());
    for (const Execution::Strand& strand : execution.strands) {
      holders_.push_back({strand.first, strand.first});
      std::int32_t syncs = 0;
      std::map<CounterId, std::int32_t> uses;
      for (MoveId id = strand.first; id < strand.end; ++id.value) {
        const Move& move = execution[id];
        syncs_before_.push_back(syncs);
        if (!move.thread_group) ++syncs;
        if (is_at_barrier(move))
          meetings_[id] = move.operation == Operation::pass ? uses[*move.counter]++ : uses[*move.counter];
      }
    }
  }

  Setting setting() const override { return execution_.setting(); }
  const Layout& layout() const override { return execution_.layout; }
  const Interpreter& machine() const override { return machine_; }
  std::size_t event_count() const override { return execution_.moves.size(); }

  Action action_of(EventId event) const override {
    const Turn& turn = execution_.turn(MoveId(event.value));
    return {.step = turn.step, .call = turn.call, .round = turn.round};
  }

  std::optional<Access> access_of(EventId event) const override {
    return execution_.moves[event.index()].cell ? std::optional(machine_.access_of(MoveId(event.value))) : std::nullopt;
  }

  bool waits_for(EventId later, EventId earlier) const override {
    const MoveId to(later.value);
    const MoveId from(earlier.value);
    if (machine_.strand_of(from) != machine_.strand_of(to)) return waits_across_strands(to, from);
    const Maybe<ThreadGroupId> group = execution_[to].thread_group;
    return from < to && (!group || group == execution_[from].thread_group ||
                         syncs_before_[from.index()] < syncs_before_[to.index()]);
  }

  bool perform(EventId event) override {
    const MoveId id(event.value);
    if (!machine_.is_possible(id) || !machine_.is_unblocked(id, PlanMachine::Freedom::certain) || is_held_up(id))
      return false;
    machine_.make(id);
    if (execution_[id].counter) log(id);
    return true;
  }

  bool leaves_messages() const override { return false; }

  std::vector<CounterLog> counters() const override {
    std::vector<CounterLog> logs;
    for (const CounterLog& log : logs_) {
      if (log.posts.empty() && log.takes.empty()) continue;
      if (log.kind != CounterKind::shut || !is_for_all_its_users(log)) logs.push_back(log);
    }
    return logs;
  }

 private:
  using StrandRole = Execution::Strand::Role;

  /// No poll, and no wait, of the strand before these is still to be made.
  struct Holders {
    MoveId poll;
    MoveId wait;
  };

  bool is_at_barrier(const Move& move) const {
    return move.counter && execution_.counters[move.counter->index()].kind == SharedCounter::Kind::barrier;
  }

  StrandRole role_of(MoveId id) const { return execution_.strands[machine_.strand_of(id)].role; }

  bool waits_across_strands(MoveId to, MoveId from) const {
    const Move& waiter = execution_[to];
    const Move& awaited = execution_[from];
    const Turn& turn = execution_.turn(to);
    const Turn& earlier = execution_.turn(from);
    if (earlier.step.rank != turn.step.rank) return false;
    if (earlier.call != turn.call) return awaited.operation == Operation::exit && earlier.call < turn.call;
    if (role_of(from) == StrandRole::launch || (role_of(from) == StrandRole::block && role_of(to) == StrandRole::exit))
      return true;
    if (awaited.operation == Operation::request && machine_.strand_of(*awaited.partner) == machine_.strand_of(to))
      return true;
    if (waiter.operation == Operation::flush) return *waiter.partner == from;
    // A block's pass has no effect, and so can stand for the opening of the barrier, which all other passes follow.
    return waiter.operation == Operation::pass && is_at_barrier(waiter) && awaited.counter == waiter.counter &&
           meetings_.at(from) == meetings_.at(to) && (awaited.operation == Operation::arrive || from < to);
  }

  /// In a large call a poll holds up all that follows it in its block, and a wait all data.
  bool is_held_up(MoveId id) {
    const auto is_open_before = [&](MoveId& cursor, Operation one, Operation other) {
      const auto holds = [&] {
        return (execution_[cursor].operation == one || execution_[cursor].operation == other) &&
               !machine_.state().is_made[cursor.index()];
      };
      while (cursor < id && !holds()) ++cursor.value;
      return cursor < id;
    };
    Holders& holders = holders_[machine_.strand_of(id)];
    return is_open_before(holders.poll, Operation::poll, Operation::poll) ||
           (!execution_[id].is_control() && is_open_before(holders.wait, Operation::pass, Operation::flush));
  }

  // One rank makes all of a counter's posts and one all its takes, call after call, and its port serves requests in
  // order. So a counter that ends each call as it began starts anew in the next, and each call has a log of its own.
  void log(MoveId id) {
    const Move& move = execution_[id];
    const SharedCounter& counter = execution_.counters[move.counter->index()];
    const bool is_queue = counter.kind == SharedCounter::Kind::queue;
    CounterLog& log =
        logs_[move.counter->index() * execution_.calls.size() + (is_queue ? 0 : execution_.turn(id).call)];
    log.kind = is_queue ? CounterKind::queue : is_at_barrier(move) ? CounterKind::shut : CounterKind::count;
    log.initial = counter.initial;
    const EventId event(id.value);
    if (move.operation == Operation::post || move.operation == Operation::request) log.posts.push_back(event);
    if (move.operation == Operation::pass) log.takes.push_back({EventId(id.value - 1), event});
    if (move.operation != Operation::request) return;
    log.takes.push_back(
        {EventId(move.partner->value), EventId(execution_.strands[machine_.strand_of(*move.partner)].end.value - 1)});
  }

  /// Only then do the k-th uses of a barrier meet in every run.
  bool is_for_all_its_users(const CounterLog& barrier) const {
    std::set<BlockId> users;
    for (const CounterLog::Take& take : barrier.takes) users.insert(action_of(take.pass).step.block);
    return std::ranges::all_of(barrier.takes, [&](const CounterLog::Take& take) {
      return plan_.op(action_of(take.pass).step).barrier_size == std::ssize(users);
    });
  }

  const Plan& plan_;
  const Execution& execution_;
  PlanMachine machine_;
  /// For each move, within its strand.
  std::vector<std::int32_t> syncs_before_;
  /// For each move at a barrier, how often its block has passed that before in the call.
  std::map<MoveId, std::int32_t> meetings_;
  std::vector<Holders> holders_;
  /// By counter and call.
  std::vector<CounterLog> logs_;
};

}  // namespace

std::unique_ptr<Replay> replay_of(const Plan& plan, const Execution& execution) {
  return std::make_unique<PlanReplay>(plan, execution);
}

}  // namespace chunkproof::mscclpp
