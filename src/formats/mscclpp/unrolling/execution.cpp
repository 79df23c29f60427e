#include "formats/mscclpp/unrolling/execution.hpp"

#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "one_sided/cells.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::mscclpp {
namespace {

using Role = Execution::Strand::Role;

constexpr std::size_t most_turns = 3'000'000;
constexpr std::size_t most_moves = 20'000'000;

[[noreturn]] void give_up_unrolling() {
  throw Undecided("it unrolls to too many operations; --max-bytes checks smaller calls alone");
}

struct Work {
  Turn turn;
  std::vector<Transfer> transfers;
};

/// Every turn, by call, rank and block, in the order in which its block comes to it.
std::vector<Work> work_of(const Plan& plan, const Unrolling& unrolling, std::int32_t calls) {
  std::vector<Work> work;
  work.reserve(plan.op_count());
  const auto add = [&](const Turn& turn) {
    if (work.size() == most_turns) give_up_unrolling();
    tick();
    work.push_back({turn});
    if (moves_data(plan.op(turn.step).type)) work.back().transfers = unrolling.transfers(turn);
  };
  for (std::int32_t call = 0; call < calls; ++call) {
    for_each_op(plan, [&](StepRef ref, const PlanOp& op) {
      if (op.is_in_loop || (unrolling.is_in_call && !unrolling.is_in_call(ref, call))) return;
      if (op.type != OpType::pipeline) return add({ref, call});
      const std::int64_t rounds = op.loop.length > 0 && op.loop.chunks > 0 ? unrolling.rounds(op.loop, call) : 0;
      for (std::int32_t round = 0; round < rounds; ++round) {
        for (std::int32_t inner = 1; inner <= op.loop.length; ++inner)
          add({{ref.rank, ref.block, ref.step + inner}, call, round});
      }
    });
  }
  return work;
}

/// The transfers that a block deals to its threads alike, between one sync and the next.
std::vector<Cells::Transfers> unsynced_transfers(const Plan& plan, const std::vector<Work>& work) {
  std::vector<Cells::Transfers> groups;
  std::map<std::pair<Width, std::int64_t>, Cells::Transfers> open;
  const auto close = [&] {
    for (auto& [dealing, group] : std::exchange(open, {})) {
      if (group.size() > 1) groups.push_back(std::move(group));
    }
  };
  std::tuple<std::int32_t, Rank, BlockId> block;
  for (const auto& [turn, transfers] : work) {
    const PlanOp& op = plan.op(turn.step);
    const auto previous = std::exchange(block, {turn.call, turn.step.rank, turn.step.block});
    if (block != previous || op.type == OpType::nop || op.type == OpType::barrier) close();
    for (const Transfer& transfer : transfers) {
      if (transfer.bytes > 0 && transfer.distances.empty() && !op.is_queued())
        open[{transfer.width, transfer.dealing}].push_back(&transfer);
    }
  }
  close();
  return groups;
}

class Unroller {
 public:
  Unroller(const Plan& plan, const Cells& cells, bool has_only_stale_flags, Execution& execution)
      : plan_(plan),
        cells_(cells),
        has_only_stale_flags_(has_only_stale_flags),
        made_(execution),
        overlaps_(cells.overlaps(execution.layout)),
        exposed_(execution.calls.size() * plan.gpus.size()),
        counters_(plan.gpus.size()) {}

  void run(const std::vector<Work>& work, std::int32_t calls) {
    find_exposed_cells(work);
    made_.turns.reserve(work.size() + 2 * exposed_.size());
    auto next = work.begin();
    for (std::int32_t call = 0; call < calls; ++call) {
      const std::size_t first_move = made_.moves.size();
      for (Rank rank(0); rank.value < plan_.ranks(); ++rank.value) {
        add_caller(rank, call, Role::launch);
        for (std::optional<BlockId> block;
             next != work.end() && next->turn.call == call && next->turn.step.rank == rank; ++next) {
          if (block != next->turn.step.block) open_strand(Role::block);
          block = next->turn.step.block;
          add_turn(*next);
        }
        for (const Request& request : std::exchange(requests_, {})) serve(request);
        add_caller(rank, call, Role::exit);
      }
      if (made_.launching.is_replayed) note_flags(std::span(made_.moves).subspan(first_move), call);
    }
    std::erase_if(made_.strands, [](const Execution::Strand& strand) { return strand.first == strand.end; });
  }

 private:
  struct Request {
    MoveId issue;
    Maybe<MoveId> flush;
    const Transfer* transfer = nullptr;
    Maybe<CounterId> signal;
  };

  std::vector<CellId>& exposed_in(Rank rank, std::int32_t call) {
    return exposed_[call * plan_.gpus.size() + rank.index()];
  }

  /// Only what a peer or a port request touches can be touched outside its owner's call.
  void find_exposed_cells(const std::vector<Work>& work) {
    for (const Work& one : work) {
      for (const Transfer& transfer : one.transfers) {
        transfer.for_each_address([&](const Address& address) {
          if (address.buffer == Buffer::scratch) return;
          if (address.rank == one.turn.step.rank && !plan_.op(one.turn.step).is_queued()) return;
          cells_.find_lanes(transfer, lanes_);
          cells_.add_cells(made_.layout, address, lanes_.size() - 1, one.turn.call,
                           exposed_in(address.rank, one.turn.call));
        });
      }
    }
    for (std::vector<CellId>& cells : exposed_) {
      tick();
      make_set(cells);
    }
  }

  void note_flags(std::span<const Move> moves, std::int32_t call) {
    for (const Move& move : moves) {
      if (move.operation == Operation::stamp) flags_[*move.cell] = made_.launching.number_of(call);
      if (move.operation == Operation::spoil) flags_.erase(*move.cell);
    }
  }

  bool is_stale(CellId cell, std::int32_t call) const {
    if (!made_.launching.is_replayed) return false;
    const auto flag = flags_.find(cell);
    return has_only_stale_flags_ || (flag != flags_.end() && flag->second == made_.launching.number_of(call));
  }

  void open_strand(Role role) {
    made_.strands.push_back({role, MoveId(made_.moves.size()), MoveId(made_.moves.size())});
  }

  void open_turn(const Turn& turn) {
    turn_ = TurnId(made_.turns.size());
    made_.turns.push_back(turn);
  }

  MoveId add(Move move) {
    if (made_.moves.size() == most_moves) give_up_unrolling();
    tick();
    move.turn = turn_;
    made_.moves.push_back(move);
    return MoveId(made_.strands.back().end.value++);
  }

  void add_caller(Rank rank, std::int32_t call, Role role) {
    open_strand(role);
    open_turn({{rank, caller_block, role == Role::launch ? 0 : 1}, call});
    if (role == Role::exit) add({Operation::exit});
    ThreadGroupId thread_group(0);
    for (const CellId cell : exposed_in(rank, call))
      add({.operation = Operation::claim, .thread_group = ThreadGroupId(thread_group.value++), .cell = cell});
    if (role == Role::launch) add({Operation::launch});
  }

  /// The width, the dealing, and where the stretch begins and ends. Thread j has the key (nothing, 0, j, 0).
  using ThreadGroupKey = std::tuple<std::optional<Width>, std::int64_t, std::int64_t, std::int64_t>;
  ThreadGroupId thread_group_of(const ThreadGroupKey& key) {
    return thread_groups_.try_emplace(key, thread_groups_.size()).first->second;
  }
  ThreadGroupId thread(std::size_t entry) {
    return thread_group_of({std::nullopt, 0, static_cast<std::int64_t>(entry), 0});
  }

  CounterId counter(const SharedCounter& which) {
    const auto [known, is_new] = counters_[which.rank.index()].try_emplace(which, made_.counters.size());
    if (is_new) made_.counters.push_back(which);
    return known->second;
  }

  void add_lanes(const Transfer& transfer, bool polls, bool stores) {
    const std::int32_t call = made_.turns[turn_.index()].call;
    const bool is_copy = plan_.op(made_.turns[turn_.index()].step).type == OpType::copy && !transfer.sources.empty();
    cells_.find_lanes(transfer, lanes_);
    const std::size_t lanes = lanes_.size() - 1;
    lane_cells_.clear();
    transfer.for_each_address(
        [&](const Address& address) { cells_.add_cells(made_.layout, address, lanes, call, lane_cells_); });
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const std::int64_t begin = transfer.distances.empty() ? lanes_[lane] : transfer.distances[lane];
      if (begin == Transfer::not_moved) continue;
      const std::int64_t end = begin + lanes_[lane + 1] - lanes_[lane];
      Move move{.opens_lane = true, .thread_group = thread_group_of({transfer.width, transfer.dealing, begin, end})};
      const std::size_t first = made_.moves.size();
      const auto add_access = [&](Operation operation, CellId cell) {
        move.operation = operation;
        move.writes_back = is_copy && operation == Operation::store && made_.moves[first].cell == Maybe(cell);
        move.cell = cell;
        add(move);
        move.opens_lane = false;
      };
      std::size_t operand = 0;
      for (const Address& source : transfer.sources) {
        const CellId cell = lane_cells_[operand++ * lanes + lane];
        add_access(source.is_packets && polls && !is_stale(cell, call) ? Operation::poll : Operation::load_src, cell);
      }
      if (!stores) continue;
      for (const Address& target : transfer.destinations) {
        const CellId cell = lane_cells_[operand++ * lanes + lane];
        for (auto [other, last] = overlaps_[cell.index()]; other < last; ++other.value)
          add_access(Operation::spoil, other);
        add_access(target.is_packets ? Operation::stamp : Operation::store, cell);
      }
    }
  }

  void add_take(Maybe<ThreadGroupId> thread_group, CounterId which, bool is_relaxed) {
    add({.operation = Operation::arrive, .thread_group = thread_group, .counter = which});
    add({.operation = Operation::pass, .is_relaxed = is_relaxed, .thread_group = thread_group, .counter = which});
  }

  void add_request(Rank rank, const PlanOp& op, std::size_t entry, const Transfer* transfer) {
    SharedCounter link{SharedCounter::Kind::queue, rank, op.channels[entry].peer, channel_type_names[ChannelType::port],
                       op.channels[entry].ordinal};
    Request request{
        .issue = add({.operation = Operation::request, .thread_group = thread(entry), .counter = counter(link)}),
        .transfer = transfer};
    const bool skips_flush = made_.launching.executor == Executor::release_0_9 && op.type == OpType::pwsf;
    if (op.code().has(trait::flushes) && !skips_flush)
      request.flush = add({.operation = Operation::flush, .thread_group = thread(entry)});
    link.kind = SharedCounter::Kind::channel;
    if (op.code().has(trait::signals)) request.signal = counter(link);
    requests_.push_back(request);
  }

  void serve(const Request& request) {
    open_strand(Role::request);
    turn_ = made_[request.issue].turn;
    MoveId last = add({Operation::serve});
    made_.moves[request.issue.index()].partner = last;
    if (request.transfer != nullptr) {
      add_lanes(*request.transfer, false, true);
      last = add({Operation::sync});
    }
    if (request.signal) last = add({.operation = Operation::post, .counter = request.signal});
    if (request.flush) made_.moves[request.flush->index()].partner = last;
  }

  void add_transfers(const Work& work, const PlanOp& op) {
    if (!op.is_queued()) {
      for (const Transfer& transfer : work.transfers) add_lanes(transfer, true, true);
      return;
    }
    if (op.code().sources.has_packets(0) && !work.transfers.empty()) {
      add_lanes(work.transfers.front(), true, false);
      add({Operation::sync});
    }
    for (std::size_t entry = 0; entry < work.transfers.size(); ++entry)
      add_request(work.turn.step.rank, op, entry, &work.transfers[entry]);
  }

  void add_signals(Rank rank, const PlanOp& op) {
    const bool is_port = op.channel_type == ChannelType::port;
    const bool is_relaxed = !is_port && op.code().has(trait::relaxed);
    for (std::size_t entry = 0; entry < op.channels.size(); ++entry) {
      const auto [peer, ordinal] = op.channels[entry];
      if (op.code().has(trait::waits)) {
        add_take(thread(entry),
                 counter({SharedCounter::Kind::channel, peer, rank, channel_type_names[op.channel_type], ordinal}),
                 is_relaxed);
      } else if (is_port) {
        add_request(rank, op, entry, nullptr);
      } else {
        add({.operation = Operation::post,
             .is_relaxed = is_relaxed,
             .thread_group = thread(entry),
             .counter =
                 counter({SharedCounter::Kind::channel, rank, peer, channel_type_names[op.channel_type], ordinal})});
      }
    }
  }

  void add_semaphores(Rank rank, const PlanOp& op) {
    for (std::size_t entry = 0; entry < op.semaphores.size(); ++entry) {
      const SemaphoreId id = op.semaphores[entry];
      const CounterId which = counter(
          {SharedCounter::Kind::semaphore, rank, rank, "", id.value, plan_.gpus[rank.index()].semaphores[id.index()]});
      if (op.code().has(trait::waits)) {
        add_take(thread(entry), which, false);
      } else {
        add({.operation = Operation::post, .thread_group = thread(entry), .counter = which});
      }
    }
  }

  void add_turn(const Work& work) {
    open_turn(work.turn);
    const Rank rank = work.turn.step.rank;
    const PlanOp& op = plan_.op(work.turn.step);
    if (moves_data(op.type)) {
      add_transfers(work, op);
    } else if (op.code().has(trait::flushes)) {
      // It counts its channels by its destinations, and compilers give it none.
      for (std::size_t entry = 0; entry < op.destinations.size(); ++entry) add_request(rank, op, entry, nullptr);
    } else if (op.type == OpType::barrier && op.barrier_size > 1) {
      add_take({}, counter({SharedCounter::Kind::barrier, rank, rank, "", op.barrier.value}), false);
    } else if (op.type == OpType::barrier || op.type == OpType::nop) {
      add({Operation::sync});
    } else if (op.code().has(trait::on_semaphores)) {
      add_semaphores(rank, op);
    } else {
      add_signals(rank, op);
    }
  }

  const Plan& plan_;
  const Cells& cells_;
  bool has_only_stale_flags_;
  Execution& made_;
  TurnId turn_;
  std::vector<std::pair<CellId, CellId>> overlaps_;
  /// By call and rank.
  std::vector<std::vector<CellId>> exposed_;
  /// Of the current transfer; its cells by operand and then by lane.
  std::vector<std::int64_t> lanes_;
  std::vector<CellId> lane_cells_;
  std::map<ThreadGroupKey, ThreadGroupId> thread_groups_;
  /// By the rank that posts.
  std::vector<std::map<SharedCounter, CounterId>> counters_;
  std::vector<Request> requests_;
  /// In a graph, the number of the last call before this one that has left packets in a cell.
  std::map<CellId, std::int32_t> flags_;
};

}  // namespace

Execution unroll(Addressing addressing) {
  const Unrolling as_sized{
      [&](const PlanOp::Loop& loop, std::int32_t call) { return rounds_of(loop, addressing.calls[call]).value; },
      [&](const Turn& turn) { return addressing.transfers_of(turn); }, false};
  return unroll(addressing, as_sized);
}

Execution unroll(const Addressing& addressing, const Unrolling& unrolling) {
  const auto calls = static_cast<std::int32_t>(addressing.calls.size());
  const std::vector<Work> work = work_of(addressing.plan, unrolling, calls);
  std::vector<const Transfer*> transfers;
  for (const Work& one : work) {
    for (const Transfer& transfer : one.transfers) {
      if (transfer.bytes > 0) transfers.push_back(&transfer);
    }
  }
  const Cells cells(transfers, unsynced_transfers(addressing.plan, work), addressing.calls, addressing.buffers.size());
  auto chunk_at = unrolling.scratch_chunk_at;
  if (!chunk_at) {
    chunk_at = [&plan = addressing.plan, placement = addressing.placement, sizes = addressing.calls](
                   const Address& address, std::int32_t call) {
      return scratch_chunk_at(plan, address, placement, sizes, call);
    };
  }
  Execution execution{.layout = cells.layout(addressing.buffers, addressing.placement, chunk_at),
                      .buffers = addressing.buffers,
                      .calls = addressing.calls,
                      .launching = addressing.launching,
                      .faults = addressing.faults,
                      .scratch_chunk_at = chunk_at};
  execution.extents = cells.extents(execution.layout);
  Unroller(addressing.plan, cells, unrolling.has_only_stale_flags, execution).run(work, calls);
  return execution;
}

}  // namespace chunkproof::mscclpp
