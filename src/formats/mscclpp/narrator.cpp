#include "formats/mscclpp/narrator.hpp"

#include <algorithm>
#include <map>

#include "formats/mscclpp/machine.hpp"

namespace chunkproof::mscclpp {
namespace {

constexpr std::size_t most_operands_shown = 4;

std::string list_text(std::vector<std::string> parts, std::string_view separator) {
  if (parts.size() > most_operands_shown) {
    const std::size_t more = parts.size() - most_operands_shown + 1;
    parts.resize(most_operands_shown);
    parts.back() = fmt::format("{} more", more);
  }
  return join(parts, separator);
}

std::string operands_text(const std::vector<PlanOperand>& operands, std::string_view separator) {
  std::vector<std::string> parts;
  for (const PlanOperand& operand : operands) {
    parts.push_back(operand_text(operand.first, operand.size));
    if (operand.where == Where::remote) parts.back() += fmt::format(" of rank {}", operand.ranks.front());
    if (operand.where == Where::group) parts.back() += " of " + counted(operand.ranks.size(), "rank");
  }
  return list_text(std::move(parts), separator);
}

bool is_launch(const EventGraph& graph, EventId claim) {
  return graph.step(claim).step == 0;
}

/// Whether several blocks signal, or several wait, on one channel between the two ranks.
bool share_a_channel(const Execution& execution, Rank one, Rank other) {
  std::map<std::pair<CounterId, Operation>, BlockId> first_user;
  return std::ranges::any_of(execution.moves, [&](const Move& move) {
    if (!move.counter) return false;
    const SharedCounter& counter = execution.counters[move.counter->index()];
    if (counter.kind != SharedCounter::Kind::channel ||
        std::minmax(counter.rank, counter.peer) != std::minmax(one, other))
      return false;
    const BlockId block = execution.turns[move.turn.index()].step.block;
    return first_user.try_emplace({*move.counter, move.operation}, block).first->second != block;
  });
}

}  // namespace

ShownStep shown(const Plan& plan, StepRef ref, std::string text) {
  if (ref.block == caller_block)
    return {.ref = ref, .type = ref.step == 0 ? "launch" : "return", .text = std::move(text)};
  const PlanOp& op = plan.op(ref);
  return {.ref = ref, .line = op.line, .type = op.name, .text = std::move(text), .path = plan.path_of(ref)};
}

std::string op_text(const PlanOp& op) {
  if (moves_data(op.type)) {
    const bool adds = !op.code().has(trait::in_pairs) && op.type != OpType::copy;
    return fmt::format("{} -> {}", operands_text(op.sources, adds ? " + " : ", "),
                       operands_text(op.destinations, ", "));
  }
  std::vector<std::string> parts;
  parts.reserve(op.channels.size() + op.semaphores.size());
  for (const ChannelEnd& channel : op.channels) parts.push_back(fmt::format("rank {}", channel.peer));
  for (const SemaphoreId semaphore : op.semaphores) parts.push_back(fmt::format("semaphore {}", semaphore));
  if (op.type == OpType::barrier) return fmt::format("barrier {} of {} blocks", op.barrier, op.barrier_size);
  return list_text(std::move(parts), ", ");
}

void report_at(const Plan& plan, StepRef ref, Kind kind, std::string_view cause, Finding finding, Findings& findings) {
  findings.add(kind, cause, Occurrence::at(ref), [&] {
    finding.steps = {shown(plan, ref, op_text(plan.op(ref)))};
    return std::move(finding);
  });
}

ShownStep PlanNarrator::show(StepRef step, std::string text) const {
  return shown(plan_, step, std::move(text));
}

/// A byte of scratch lies in another chunk in a call of another size.
Location PlanNarrator::chunk_of(MoveId access) const {
  const CellId cell = *execution_[access].cell;
  Location chunk = execution_.layout.in_chunks(execution_.layout.location(cell));
  if (chunk.chunk.buffer != Buffer::scratch) return chunk;
  const CellExtent& extent = execution_.extents[cell.index()];
  chunk.chunk.offset = execution_.scratch_chunk_at({chunk.rank, Buffer::scratch, extent.is_packets, extent.byte},
                                                   execution_.turn(access).call);
  return chunk;
}

std::string PlanNarrator::chunk_text(MoveId access) const {
  const Location chunk = chunk_of(access);
  const bool is_own = chunk.rank == execution_.turn(access).step.rank;
  return operand_text(chunk.chunk) + (is_own ? "" : fmt::format(" of rank {}", chunk.rank));
}

std::string PlanNarrator::lane_text(const Action& action) const {
  if (action.step.block == caller_block) return "the caller has its buffers";
  const PlanOp& op = plan_.op(action.step);
  MoveId id = index_.moves_of(action).front();
  std::string text = op_text(op);
  if (execution_[id].cell) {
    while (!execution_[id].opens_lane) --id.value;
    std::vector<std::string> sources;
    std::vector<std::string> destinations;
    do {
      const Operation operation = execution_[id].operation;
      if (operation == Operation::load_src || operation == Operation::poll) {
        sources.push_back(chunk_text(id));
      } else if (operation != Operation::spoil) {
        destinations.push_back(chunk_text(id));
      }
      ++id.value;
    } while (execution_[id].cell && !execution_[id].opens_lane && execution_[id].operation != Operation::claim);
    text = destinations.empty() ? "polls " + sources.front()
                                : fmt::format("{} -> {}", list_text(sources, " + "), list_text(destinations, ", "));
  }
  if (op.slice.count > 1) text += fmt::format(", slice {} of {}", op.slice.index + 1, op.slice.count);
  if (op.is_in_loop) text += fmt::format(", round {}", action.round + 1);
  if (action.call > 0) text += fmt::format(", call {}", action.call + 1);
  return text;
}

Location PlanNarrator::accessed(const Action& action) const {
  return chunk_of(index_.moves_of(action).front());
}

std::unique_ptr<Interpreter> PlanNarrator::interpreter(const Counterexample& /*run*/) const {
  return std::make_unique<PlanMachine>(plan_, execution_);
}

bool PlanNarrator::does_something(const EventGraph& /*graph*/, EventId event) const {
  return move(event).operation != Operation::arrive;
}

Action PlanNarrator::action_of(const EventGraph& /*graph*/, EventId event) const {
  return index_.action_of(move_of(event));
}

Counterexample PlanNarrator::run_of(const EventGraph& /*graph*/, std::span<const EventId> events) const {
  Counterexample run = Counterexample::in(execution_.setting());
  std::vector<std::size_t> made(execution_.turns.size());
  std::size_t piece = 0;
  Maybe<EventId> previous;
  for (const EventId event : events) {
    const TurnId turn = move(event).turn;
    if (!previous || move(*previous).turn != turn || event < *previous) piece = run.trace.size();
    previous = event;
    Action action = index_.action_of(move_of(event));
    if (++made[turn.index()] == index_.moves_of(turn).size()) {
      run.trace.resize(piece);
      action.part.reset();
    }
    run.trace.push_back(action);
  }
  return run;
}

std::string PlanNarrator::group_of(const EventGraph& graph, Conflict race) const {
  for (const EventId event : {race.earlier, race.later}) {
    if (graph[event].kind == EventKind::claim) return is_launch(graph, event) ? "launch" : "return";
  }
  if (graph.call(race.earlier) != graph.call(race.later)) return "calls";
  const auto [one, other] = std::minmax(plan_.op(graph.step(race.earlier)).name, plan_.op(graph.step(race.later)).name);
  return fmt::format("{} {}", one, other);
}

std::string PlanNarrator::access_text(const EventGraph& graph, EventId access) const {
  const StepRef step = graph.step(access);
  return fmt::format("rank {} block {} {} {}", step.rank, step.block, graph[access].writes() ? "writes" : "reads",
                     chunk_text(move_of(access)));
}

Narrator::RaceWords PlanNarrator::word_race_with_caller(const EventGraph& graph, EventId claim, EventId access) const {
  const Rank owner = graph.step(claim).rank;
  if (is_launch(graph, claim)) {
    return {
        fmt::format("{}, and may do so before the launch of rank {}, while the buffer is still its caller's",
                    access_text(graph, access), owner),
        fmt::format("open with a signal from rank {}, which may be relaxed, and a wait and a nop before this operation",
                    owner)};
  }
  return {
      fmt::format("{}, and may do so after the return of rank {}, when the buffer is its caller's again",
                  access_text(graph, access), owner),
      owner == graph.step(access).rank
          ? "use pwsf, or wait for a reply that the peer sends once it has the data: a port request is served later"
          : fmt::format("follow this operation with a nop and a signal, and let rank {} wait for that before it ends",
                        owner)};
}

Narrator::RaceWords PlanNarrator::word_race(const EventGraph& graph, const Linearization& /*run*/, EventId first,
                                            EventId second) const {
  if (graph[first].kind == EventKind::claim) return word_race_with_caller(graph, first, second);
  if (graph[second].kind == EventKind::claim) return word_race_with_caller(graph, second, first);
  if (graph.call(second) < graph.call(first)) std::swap(first, second);
  const StepRef one = graph.step(first);
  const StepRef other = graph.step(second);
  if (graph.call(first) != graph.call(second)) {
    const char* advice = "set use_double_scratch_buffer, or open with a signal and a wait between these ranks";
    if (plan_.alternates_scratch)
      advice =
          "open with a signal and a wait between these ranks: two halves suffice only if each call hears from the "
          "other rank";
    if (plan_.op(one).stays_in_first_half() || plan_.op(other).stays_in_first_half())
      advice = "open with a signal and a wait between these ranks";
    return {fmt::format("in call {}, {} while that scratch is still in use by the {} call on rank {}{}",
                        graph.call(second) + 1, access_text(graph, second),
                        graph.call(second) == graph.call(first) + 1 ? "previous" : "first", one.rank,
                        move(first).operation == Operation::poll ? ", whose poll then hangs" : ""),
            advice};
  }

  RaceWords words{fmt::format("{} and {} in no fixed order", access_text(graph, first), access_text(graph, second))};
  if (graph[first].kind == EventKind::spoil || graph[second].kind == EventKind::spoil) {
    words.advice = "keep packets and plain data apart: packet chunk k takes up plain scratch chunks 2k and 2k+1";
  } else if (graph[first].is_packet && graph[second].is_packet) {
    words.advice = "give each value a slot of its own: a packet slot carries one value in a call";
  } else if (plan_.reuses_scratch && action_of(graph, first).round != action_of(graph, second).round &&
             accessed(action_of(graph, first)).chunk.buffer == Buffer::scratch) {
    words.advice =
        "hold the writer back with a semaphore that the reader releases, or lower max_message_size: scratch wraps "
        "around here";
  } else if (plan_.op(one).is_queued()) {
    // A signal tells only the peer that the request is served, and a pws has one already.
    const bool lacks_signal = one.rank != other.rank && !plan_.op(one).code().has(trait::signals);
    words.advice = fmt::format("{}: a port request is served later",
                               lacks_signal             ? "follow it with a signal on its own channel"
                               : one.rank == other.rank ? "use pwsf and a nop"
                                                        : "put a wait and a nop before the second");
  } else if (one == other && action_of(graph, first).round == action_of(graph, second).round) {
    words.advice = "go through scratch: its operands overlap, and its threads work on all of them at once";
  } else if (one.rank != other.rank) {
    words.advice = "follow the first with a nop and a signal, and put a wait and a nop before the second";
    if (share_a_channel(execution_, one.rank, other.rank))
      words.advice += "; give each block its own channel, since on a shared one any signal can end any wait";
  } else if (one.block != other.block) {
    words.advice = "put a barrier between them, or a semaphore with a nop on each side";
  } else {
    words.advice = "put a nop between them: without one, the threads of a block do not wait for each other";
  }
  return words;
}

std::string PlanNarrator::likely_cause(const EventGraph& /*graph*/, const SumFault& fault) const {
  const bool is_foreign = times_in(fault.expected, fault.source) == 0;
  return is_foreign ? "correct the indices and buffer ids of these operations" : "";
}

}  // namespace chunkproof::mscclpp
