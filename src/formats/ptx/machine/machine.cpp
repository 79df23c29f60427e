#include "formats/ptx/machine/machine.hpp"

#include <algorithm>

#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {

Machine::Machine(const Host& host, Written written)
    : host_(host),
      world_(host, std::move(written)),
      streams_(host.streams.size()),
      grids_(static_cast<std::size_t>(host.ranks)),
      outputs_(output_number(Rank(host.ranks), 0, 0), undefined_byte),
      is_awake_(static_cast<std::size_t>(host.actor_count)) {}

std::size_t Machine::output_number(Rank rank, std::int64_t element, std::int32_t call) const {
  return static_cast<std::size_t>((rank.value * host_.output_elements + element) * std::ssize(host_.calls) + call);
}

Byte Machine::output(Rank rank, std::int64_t element, std::int32_t call) const {
  return outputs_[output_number(rank, element, call)];
}

const Order* Machine::next_order(ActorId stream) const {
  const std::vector<Order>& orders = host_.streams[stream.index()];
  const auto next = static_cast<std::size_t>(streams_[stream.index()].actions);
  return next < orders.size() ? &orders[next] : nullptr;
}

const Grid* Machine::grid_of(ActorId thread) const {
  const Order& launch = host_.launch_of(thread);
  const std::deque<Grid>& grids = grids_[launch.rank.index()];
  const auto found = std::ranges::find(grids, &launch, &Grid::launch);
  return found == grids.end() ? nullptr : &*found;
}

const Thread* Machine::thread(ActorId actor) const {
  const Grid* const grid = grid_of(actor);
  return grid == nullptr ? nullptr : &grid->threads[grid->index_of(actor)];
}

std::int32_t Machine::actions_of(ActorId actor) const {
  if (host_.is_stream(actor)) return streams_[actor.index()].actions;
  const Grid& grid = *grid_of(actor);
  return grid.progress[grid.index_of(actor)].actions;
}

std::vector<ActorId> Machine::unfinished() const {
  std::vector<ActorId> actors;
  for (Rank rank(0); rank.value < host_.ranks; ++rank.value) {
    for (const ActorId stream : {ActorId(rank.value), host_.stream_of_overlaps(rank)}) {
      if (next_order(stream) != nullptr) actors.push_back(stream);
    }
    for (const Grid& grid : grids_[rank.index()]) {
      for (const Thread& thread : grid.threads) {
        if (!thread.has_exited) actors.push_back(thread.actor);
      }
    }
  }
  return actors;
}

bool Machine::has_ended() const {
  return unfinished().empty();
}

std::optional<Move> Machine::thread_move(Grid& grid, std::size_t index, Stride stride) {
  const Thread& thread = grid.threads[index];
  if (thread.has_exited) return std::nullopt;
  if (thread.halt) return Move{.halt = thread.halt};

  std::optional<Move> move;
  if (thread.is_parting() || thread.instruction().is_meeting()) {
    const auto size = static_cast<std::size_t>(grid.launch->block_size());
    Block& block = grid.block_of(index);
    move = block.barriers.move_of(world_, std::span(grid.threads).subspan(index / size * size, size), thread);
    if (!move) block.waiting.push_back(thread.actor);
  } else if (thread.instruction().opcode == Opcode::await_earlier_grid && grid.launch->kind == Order::Kind::overlap) {
    if (grid.awaited) {
      move = access_move(world_, thread, next_record_);
      move->record.awaited = grid.awaited;
      move->record.previous = {*grid.awaited};
    } else {
      grid.awaiting.push_back(thread.actor);
    }
  } else if (thread.ticket || (thread.instruction().is_poll() && stride == Stride::whole_wait)) {
    WaitAttempt attempt = try_wait(world_, thread, next_record_);
    move = std::move(attempt.move);
    for (const Touch& look : attempt.looks) {
      for (Address at = look.address; at < look.address + look.size; at += limits::indivisible_bytes) {
        std::vector<ActorId>& watchers = watchers_[at / limits::indivisible_bytes];
        if (watchers.empty() || watchers.back() != thread.actor) watchers.push_back(thread.actor);
      }
    }
  } else {
    move = access_move(world_, thread, next_record_);
    if (stride == Stride::one_poll) move->record.draws_ticket = false;
  }
  if (!move || move->halt) return move;

  Record& record = move->record;
  record.actor = record.threads.empty() ? thread.actor : record.threads.front();
  const std::size_t first = grid.index_of(record.actor);
  record.number = grid.progress[first].actions;
  record.order = grid.launch;
  record.instruction = &grid.threads[first].instruction();
  if (record.kind != Record::Kind::meeting) record.root = grid.progress[first].root;
  for (const ActorId member : record.actors()) record.previous.push_back(grid.progress[grid.index_of(member)].last);
  return move;
}

std::optional<Move> Machine::move_of(ActorId actor, Stride stride) {
  if (stop_) return std::nullopt;
  std::optional<Move> move;
  if (host_.is_stream(actor)) {
    move = order_move(actor);
  } else if (Grid* const grid = grid_of(actor)) {
    move = thread_move(*grid, grid->index_of(actor), stride);
  }
  if (move) make_set(move->record.previous);
  return move;
}

void Machine::wake(ActorId actor) {
  if (is_awake_[actor.index()]) return;
  is_awake_[actor.index()] = true;
  awake_.push_back(actor);
}

void Machine::wake_all(std::vector<ActorId>& actors) {
  for (const ActorId actor : actors) wake(actor);
  actors.clear();
}

void Machine::change_memory(const Record& record) {
  for (const Touch& touch : record.touches) {
    if (touch.role == Touch::Role::result)
      outputs_[output_number(record.order->rank, static_cast<std::int64_t>(touch.address), record.order->call)] =
          touch.bytes.front();
    if (!touch.changes_memory()) continue;
    world_.memory.write(touch.address, touch.bytes);
    const Address last = (touch.address + touch.size - 1) / limits::indivisible_bytes;
    for (Address word = touch.address / limits::indivisible_bytes; word <= last; ++word) {
      if (const auto found = watchers_.find(word); found != watchers_.end()) wake_all(found->second);
    }
  }
}

void Machine::settle(Grid& grid, std::size_t index) {
  Thread& thread = grid.threads[index];
  if (!thread.has_exited) return wake(thread.actor);
  thread.registers = std::vector<Value>();
  thread.local = std::vector<Byte>();
  Block& block = grid.block_of(index);
  // No meeting waits for a thread that has exited.
  wake_all(block.waiting);
  if (--block.running == 0 && grid.launch->is_overlapped) wake(host_.stream_of_overlaps(grid.launch->rank));
  if (--grid.running == 0) wake(ActorId(grid.launch->rank.value));
}

void Machine::make_thread_move(Move& move) {
  Grid& grid = *grid_of(move.record.actor);
  const std::size_t first = grid.index_of(move.record.actor);
  Block& block = grid.block_of(first);
  block.actions += move.record.actors().size();
  if (move.record.number == limits::actions_of_thread || block.actions > limits::actions_of_block) {
    throw Undecided(fmt::format(
        "the loads, stores and barriers pass the limit of {} in a thread or {} in a block, at {}; it may never end, as "
        "a spin does that stores or has no volatile or atomic load; or else try a smaller count",
        limits::actions_of_thread, limits::actions_of_block, move.record.place()));
  }
  const bool is_meeting = move.record.kind == Record::Kind::meeting;
  if (is_meeting) block.barriers.note(world_, grid.threads[first], next_record_);
  // An arrival that goes on may be the last that others wait for.
  if (move.record.instruction->has(Modifier::arrive)) wake_all(block.waiting);
  for (std::size_t member = move.record.actors().size(); member-- > 0;) {
    const std::size_t index = grid.index_of(move.record.actors()[member]);
    Thread& thread = grid.threads[index];
    Progress& progress = grid.progress[index];
    ++progress.actions;
    progress.last = next_record_;
    if (is_meeting) progress.root = next_record_;
    if (move.record.awaited) progress.has_awaited = true;
    const bool releases = !is_meeting && move.record.instruction->opcode == Opcode::release_later_grid;
    if (releases && !std::exchange(progress.has_released, true)) {
      block.releases.push_back(progress);
      if (block.releases.size() == 1) wake(host_.stream_of_overlaps(grid.launch->rank));
    }
    if (move.after) {
      thread = std::move(*move.after);
    } else if (move.record.draws_ticket) {
      thread.ticket = move.results[member].front().number();
    } else if (thread.is_parting()) {
      thread.parting.reset();
      advance(world_, thread);
    } else {
      if (is_meeting && host_.assumes_convergence) thread.parting = thread.flow().parting;
      finish_instruction(world_, thread, move.results[member]);
    }
    settle(grid, index);
  }
}

std::optional<Record> Machine::perform(ActorId actor, Stride stride) {
  tick();
  std::optional<Move> move = move_of(actor, stride);
  if (move && move->halt) stop_ = {actor, *move->halt};
  if (!move || move->halt) return std::nullopt;
  change_memory(move->record);
  if (move->record.kind == Record::Kind::order) {
    make_order(actor, *move->record.order);
  } else {
    make_thread_move(*move);
  }
  if (++next_record_.value > limits::actions_of_run) {
    throw Undecided(fmt::format("the run passes the limit of {}, stores and barriers; try a smaller launch",
                                counted(limits::actions_of_run, "load")));
  }
  return std::move(move->record);
}

}  // namespace chunkproof::ptx
