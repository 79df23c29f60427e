#include "oracle/plan_outlook.hpp"

#include <algorithm>
#include <limits>

namespace chunkproof::oracle {

bool writes(const Move& move) {
  return move.operation != Operation::load_src && move.operation != Operation::poll;
}

bool conflict(const Move& one, const Move& other) {
  if (one.operation == Operation::spoil && other.operation == Operation::spoil) return false;
  return one.cell && one.cell == other.cell && (writes(one) || writes(other));
}

/// Marks moves as done until it comes to a rival of the held ones, or nothing more may happen.
class PlanOutlook::Sweep {
 public:
  Sweep(const PlanOutlook& outlook, const mscclpp::PlanMachine::State& state, std::span<const MoveId> held)
      : outlook_(outlook), execution_(outlook.execution_), state_(state), held_(held), is_done_(state.is_made) {}

  bool reaches_any(const std::vector<MoveId>& rivals) && {
    std::vector<MoveId> first_undone = state_.first_unmade;
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (std::size_t strand = 0; strand < first_undone.size(); ++strand) {
        if (advance(strand, first_undone[strand])) has_moved = true;
      }
      if (std::ranges::any_of(rivals, [&](MoveId id) { return is_done(id); })) return true;
    }
    return false;
  }

 private:
  bool is_done(MoveId id) const { return is_done_[id.index()]; }

  bool advance(std::size_t strand, MoveId& first) {
    const MoveId end = execution_.strands[strand].end;
    if (first == end || !std::ranges::all_of(outlook_.prerequisites_[strand], [&](MoveId id) { return is_done(id); }))
      return false;
    bool has_moved = false;
    stuck_.clear();
    for (MoveId id = first; id < end; ++id.value) {
      if (is_done(id)) continue;
      const Maybe<ThreadGroupId> thread_group = execution_[id].thread_group;
      const bool is_next = thread_group ? std::ranges::count(stuck_, *thread_group) == 0 : stuck_.empty();
      if (is_next && std::ranges::count(held_, id) == 0 && may_be_unblocked(id)) {
        is_done_[id.index()] = has_moved = true;
      } else if (!thread_group) {
        break;
      } else if (is_next) {
        stuck_.push_back(*thread_group);
      }
    }
    while (first < end && is_done(first)) ++first.value;
    return has_moved;
  }

  bool may_be_unblocked(MoveId id) const {
    const Move& move = execution_[id];
    if (move.operation == Operation::flush) return is_done(*move.partner);
    if (move.operation == Operation::serve) return may_be_served(id);
    if (move.operation == Operation::poll) {
      return std::ranges::any_of(outlook_.neighbours(id), [&](MoveId other) {
        const Operation operation = execution_[other].operation;
        const bool is_of_this_call = execution_.turn(other).call == execution_.turn(id).call;
        return is_done(other) && (operation == Operation::spoil || (operation == Operation::stamp && is_of_this_call));
      });
    }
    if (move.operation != Operation::pass) return true;
    return execution_.counters[move.counter->index()].kind == SharedCounter::Kind::barrier ? may_open(id)
                                                                                           : may_take(id);
  }

  /// The requests that are queued now go before any other.
  bool may_be_served(MoveId serve) const {
    const std::size_t own = outlook_.places_[serve.index()].strand;
    const MoveId issue = outlook_.prerequisites_[own].front();
    for (const std::size_t ahead : state_.tallies[execution_[issue].counter->index()].requests) {
      if (ahead == own) break;
      if (!is_done(MoveId(execution_.strands[ahead].end.value - 1))) return false;
    }
    return true;
  }

  /// No more takes pass than there are posts and the initial value.
  bool may_take(MoveId pass) const {
    std::int64_t left = execution_.counters[execution_[pass].counter->index()].initial;
    for (const MoveId other : outlook_.neighbours(pass)) {
      const Operation operation = execution_[other].operation;
      if (operation == Operation::post && is_done(other)) ++left;
      if (operation == Operation::pass && (state_.is_made[other.index()] || outlook_.precedes(other, pass))) --left;
    }
    return left > 0;
  }

  /// A block's k-th use in a call needs k openings in that call, each for arrivals of its own.
  bool may_open(MoveId pass) const {
    std::int64_t arrivals = 0;
    std::int64_t uses = 1;
    std::int32_t size = std::numeric_limits<std::int32_t>::max();
    for (const MoveId other : outlook_.neighbours(pass)) {
      if (execution_.turn(other).call != execution_.turn(pass).call) continue;
      size = std::min(size, outlook_.plan_.op(execution_.turn(other).step).barrier_size);
      if (execution_[other].operation == Operation::arrive && is_done(other)) ++arrivals;
      if (execution_[other].operation == Operation::pass && outlook_.precedes(other, pass)) ++uses;
    }
    return arrivals >= uses * size;
  }

  const PlanOutlook& outlook_;
  const Execution& execution_;
  const mscclpp::PlanMachine::State& state_;
  std::span<const MoveId> held_;
  std::vector<bool> is_done_;
  std::vector<ThreadGroupId> stuck_;
};

PlanOutlook::PlanOutlook(const mscclpp::Plan& plan, const Execution& execution)
    : plan_(plan),
      execution_(execution),
      prerequisites_(execution.strands.size()),
      by_cell_(execution.layout.cell_count()),
      by_counter_(execution.counters.size()) {
  using Role = Execution::Strand::Role;
  std::map<Rank, MoveId> last_return;
  std::vector<MoveId> kernel;
  for (std::size_t index = 0; index < execution.strands.size(); ++index) {
    add_strand(index);
    const Execution::Strand& strand = execution.strands[index];
    const Rank rank = execution.turn(strand.first).step.rank;
    if (strand.role == Role::launch) {
      if (last_return.contains(rank)) prerequisites_[index] = {last_return[rank]};
      kernel = {MoveId(strand.end.value - 1)};
    } else if (strand.role == Role::block) {
      prerequisites_[index] = {kernel.front()};
      for (MoveId id = strand.first; id < strand.end; ++id.value) kernel.push_back(id);
    } else if (strand.role == Role::exit) {
      prerequisites_[index].assign(kernel.rbegin(), kernel.rend());
      last_return[rank] = strand.first;
    }
  }
  for (MoveId id(0); id.index() < execution.moves.size(); ++id.value) {
    if (execution[id].operation == Operation::request) add_request(id);
  }
}

void PlanOutlook::add_strand(std::size_t index) {
  std::int32_t syncs = 0;
  for (MoveId id = execution_.strands[index].first; id < execution_.strands[index].end; ++id.value) {
    const Move& move = execution_[id];
    places_.push_back({index, syncs});
    if (!move.thread_group) ++syncs;
    if (move.cell) by_cell_[move.cell->index()].push_back(id);
    if (move.counter) by_counter_[move.counter->index()].push_back(id);
  }
}

void PlanOutlook::add_request(MoveId issue) {
  const auto strand_for = [&](MoveId request) { return places_[execution_[request].partner->index()].strand; };
  std::vector<MoveId>& needed = prerequisites_[strand_for(issue)] = {issue};
  for (const MoveId other : neighbours(issue)) {
    if (precedes(other, issue)) needed.emplace_back(execution_.strands[strand_for(other)].end.value - 1);
  }
}

bool PlanOutlook::precedes(MoveId earlier, MoveId later) const {
  if (execution_.turn(earlier).call < execution_.turn(later).call) return true;
  const Place& first = places_[earlier.index()];
  const Place& second = places_[later.index()];
  return earlier < later && first.strand == second.strand &&
         (first.syncs < second.syncs || execution_[earlier].thread_group == execution_[later].thread_group);
}

std::span<const MoveId> PlanOutlook::neighbours(MoveId id) const {
  const Move& move = execution_[id];
  if (move.cell) return by_cell_[move.cell->index()];
  return move.counter ? by_counter_[move.counter->index()] : std::span<const MoveId>();
}

bool PlanOutlook::interferes(const mscclpp::PlanMachine::State& state, MoveId open, MoveId other) const {
  const Move& move = execution_[open];
  if (move.cell) return conflict(move, execution_[other]);
  const bool arrives = move.operation == Operation::arrive;
  const bool other_arrives = execution_[other].operation == Operation::arrive;
  const bool passes = move.operation == Operation::pass;
  switch (execution_.counters[move.counter->index()].kind) {
    case SharedCounter::Kind::channel:
      return arrives && other_arrives;
    case SharedCounter::Kind::semaphore:
      return passes ? other_arrives && state.tickets.at(open) <= 0 : arrives || other_arrives;
    case SharedCounter::Kind::barrier:
      return passes ? state.tickets.at(open) == state.tallies[move.counter->index()].drawn : !other_arrives;
    case SharedCounter::Kind::queue:
      break;
  }
  return true;
}

bool PlanOutlook::is_persistent(const mscclpp::PlanMachine::State& state, std::span<const MoveId> held) const {
  std::vector<MoveId> rivals;
  for (const MoveId open : held) {
    for (const MoveId other : neighbours(open)) {
      if (other != open && !state.is_made[other.index()] && interferes(state, open, other)) rivals.push_back(other);
    }
  }
  return rivals.empty() || !Sweep(*this, state, held).reaches_any(rivals);
}

}  // namespace chunkproof::oracle
