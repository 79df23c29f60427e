#include "formats/ptx/memory_rule.hpp"

#include <algorithm>
#include <map>

#include "analysis/conflicts.hpp"
#include "formats/ptx/paths.hpp"
#include "formats/ptx/run/conditions.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

/// In the order of the run.
using Records = std::vector<RecordId>;

bool is_cached(const Record& record) {
  return record.kind == Record::Kind::access && record.instruction->opcode == Opcode::load &&
         !record.instruction->is_strong() && !record.instruction->has(Modifier::cg);
}

/// What the last block does counts as the work of further threads, in a block of their own.
ActorId counted_as(ActorId actor, const Record& record, const Host& host) {
  return record.is_of_last_block ? ActorId(actor.value + host.actor_count) : actor;
}

/// Those further threads still share the shared memory of the block that they are in.
Scope distance_of(const Record& one, const Record& other, Address address, const Host& host) {
  const Scope distance = host.distance(one.actor, other.actor);
  const bool is_apart = one.is_of_last_block != other.is_of_last_block && !SharedAddress::of(address);
  return is_apart ? std::max(distance, Scope::gpu) : distance;
}

class Publication {
 public:
  Publication(const Events& events, Paths& paths)
      : events_(events),
        recording_(events.recording()),
        host_(recording_.host),
        paths_(paths),
        next_barrier_(recording_.records.size()) {
    for (RecordId id(1); id.index() < recording_.records.size(); ++id.value) note(id);
    std::vector<Maybe<RecordId>> next_of_thread(static_cast<std::size_t>(host_.actor_count));
    for (RecordId id(recording_.records.size() - 1); id != setup_record; --id.value) {
      const Record& record = recording_[id];
      next_barrier_[id.index()] = next_of_thread[record.actor.index()];
      if (record.release == Scope::none) continue;
      for (const ActorId thread : record.threads) next_of_thread[thread.index()] = id;
    }
  }

  /// Whether the write to `cell` is sure to have reached a thread at `distance` by the time of `event`.
  bool is_published(EventId write, CellId cell, EventId event, Scope distance) {
    const RecordId id = events_[write].record;
    const Record& record = recording_[id];
    if (distance == Scope::none || record.kind <= Record::Kind::order) return precedes(write, event);
    if (has_used_result(record) && record.touches.back().scope >= distance) return precedes(write, event);
    return is_released(id, event, distance) || precedes(events_.first(ends_.at(record.order)), event) ||
           is_polled(write, cell, event, distance);
  }

  EventId launch_of(const Record& action) const { return events_.last(launches_.at(action.order)); }

  /// Whether the load's block has emptied its cache since the write was published.
  bool is_acquired(EventId write, CellId cell, EventId load, Scope distance) {
    const Record& record = events_.record_of(load);
    if (is_published(write, cell, start_before(load), distance)) return true;
    if (record.instruction->has(Modifier::nc)) return false;
    const Records& acquires = acquires_[block_of(record)];
    for (auto next = std::ranges::lower_bound(acquires, events_[load].record);
         next != acquires.begin() && *(next - 1) > events_[write].record; --next) {
      const EventId acquire = events_.last(*(next - 1));
      if (precedes(acquire, load) && is_published(write, cell, acquire, distance)) return true;
    }
    return false;
  }

  /// Whether no load since that start can have brought the line into a cache too early.
  bool is_first_touch(EventId write, CellId cell, EventId load, Scope distance) {
    const Line line{events_.record_of(load).order->first_of_row,
                    events_.cells().piece_of(cell)->address / limits::cache_line_bytes};
    const std::int32_t first_step = events_.record_of(start_before(load)).order->step;
    const auto [known, is_new] = first_touches_.try_emplace({line, first_step, events_[write].record});
    if (!is_new) return known->second;
    known->second = std::ranges::all_of(plain_loads_[line], [&](RecordId other) {
      if (recording_[other].order->step < first_step) return true;
      const bool is_writers_own = block_of(events_.record_of(write)) == block_of(recording_[other]);
      return is_writers_own ? precedes(write, events_.first(other))
                            : is_published(write, cell, events_.first(other), distance);
    });
    return known->second;
  }

 private:
  /// Kernels that overlap share their caches, so a line is known by their row.
  using Line = std::pair<ActorId, Address>;

  ActorId thread_of(const Record& record) const { return counted_as(record.actor, record, host_); }
  ActorId block_of(const Record& record) const { return counted_as(host_.block_of(record.actor), record, host_); }

  /// The last event before the load at which a kernel's start has emptied its block's cache. For an overlapping launch
  /// that is a griddepcontrol.wait, or else the launch of the first in its row.
  EventId start_before(EventId load) {
    const Record& record = events_.record_of(load);
    const Records& waits = grid_waits_[block_of(record)];
    for (auto next = std::ranges::lower_bound(waits, events_[load].record); next != waits.begin(); --next) {
      const Record& wait = recording_[*(next - 1)];
      // A last block has waited at some time after the kernel before has ended.
      if (precedes(events_.last(*(next - 1)), load))
        return events_.last(wait.kind == Record::Kind::meeting ? *wait.awaited : *(next - 1));
    }
    return events_.last(launches_.at(&host_.launch_of(record.order->first_of_row)));
  }

  void note(RecordId id) {
    const Record& record = recording_[id];
    const Order* const order = record.order;
    const bool is_entry = !record.root || record.kind == Record::Kind::wait || record.awaited;
    entries_.push_back(is_entry ? id : entries_[record.previous.front().index()]);
    if (record.kind == Record::Kind::order && order->is_launch()) launches_[order] = id;
    if (record.is_order(Order::Kind::end)) ends_[&host_.launch_of(order->first_thread)] = id;
    if (record.awaited) grid_waits_[block_of(record)].push_back(id);
    if (record.kind == Record::Kind::order || !record.threads.empty()) return;
    if (record.release != Scope::none) thread_releases_[thread_of(record)].push_back(id);
    if (record.release >= Scope::gpu) block_releases_[block_of(record)].push_back(id);
    if (record.release == Scope::sys) kernel_releases_[order].push_back(id);
    if (record.acquire >= Scope::gpu) acquires_[block_of(record)].push_back(id);
    for (const Touch& touch : record.touches) {
      const bool is_plain = touch.role == Touch::Role::glance || (touch.role == Touch::Role::read && is_cached(record));
      if (is_plain) plain_loads_[{order->first_of_row, touch.address / limits::cache_line_bytes}].push_back(id);
      if (touch.role != Touch::Role::poll) continue;
      for (const Cells::Piece& piece : events_.cells().overlapping(touch.address, touch.size))
        polls_[piece.cell].push_back(id);
    }
  }

  /// Paths leave an order by its last event, unless a wait sees one of its writes, and they come to a thread's action
  /// by its entry. Asking about those two makes one question of many.
  bool precedes(EventId earlier, EventId later) {
    if (earlier == later || events_.waits_for(later, earlier)) return true;
    const RecordId from = events_[earlier].record;
    const RecordId to = events_[later].record;
    if (from >= to) return false;
    const Maybe<CellId> cell = events_[earlier].cell;
    if (recording_[from].kind == Record::Kind::order && !(cell && polls_.contains(*cell))) earlier = events_.last(from);
    if (entries_[to.index()] != to) later = events_.last(entries_[to.index()]);
    return earlier == later || paths_.orders(earlier, later);
  }

  bool has_used_result(const Record& atomic) const {
    const Taints& taints = recording_.machine->world().taints;
    return atomic.kind == Record::Kind::wait || atomic.draws_ticket ||
           std::ranges::any_of(atomic.touches, [&](const Touch& touch) {
             return touch.role == Touch::Role::read && touch.taint != TaintId() && taints.is_used(touch.taint);
           });
  }

  /// Whether one of the records between `after` and `event` in the run precedes that event and `is_meant`.
  template <class IsMeant>
  bool any_between(const Records& records, RecordId after, EventId event, IsMeant&& is_meant) {
    for (auto next = std::ranges::upper_bound(records, after); next != records.end() && *next <= events_[event].record;
         ++next) {
      tick();
      const EventId start = recording_[*next].kind == Record::Kind::wait ? events_.pass(*next) : events_.first(*next);
      if (precedes(start, event) && is_meant(*next, start)) return true;
    }
    return false;
  }

  /// A release covers its own thread's writes, its block's that are published to it, and its GPU's likewise.
  bool is_released(RecordId write, EventId event, Scope scope) {
    const Record& record = recording_[write];
    const Maybe<RecordId> barrier = next_barrier_[write.index()];
    if (scope == Scope::cta && barrier && precedes(events_.first(*barrier), event)) return true;
    const auto covers_own = [&](RecordId release, EventId /*start*/) { return recording_[release].release >= scope; };
    if (any_between(thread_releases_[thread_of(record)], write, event, covers_own)) return true;
    if (scope == Scope::cta) return false;
    const auto covers_block = [&](RecordId release, EventId start) {
      return recording_[release].release >= scope && is_released(write, start, Scope::cta);
    };
    if (any_between(block_releases_[block_of(record)], write, event, covers_block)) return true;
    const auto covers_gpu = [&](RecordId /*release*/, EventId start) { return is_released(write, start, Scope::gpu); };
    return scope == Scope::sys && any_between(kernel_releases_[record.order], write, event, covers_gpu);
  }

  /// A write that a poll has seen has arrived.
  bool is_polled(EventId write, CellId cell, EventId event, Scope distance) {
    const auto follows_write = [&](RecordId wait, EventId pass) {
      return recording_[wait].touches.front().scope >= distance && precedes(write, pass);
    };
    return polls_.contains(cell) && any_between(polls_.at(cell), events_[write].record, event, follows_write);
  }

  const Events& events_;
  const Recording& recording_;
  const Host& host_;
  Paths& paths_;
  /// For a thread's action.
  std::vector<Maybe<RecordId>> next_barrier_;
  /// For each action, the last one up to it at which others can lead into its thread.
  std::vector<RecordId> entries_{setup_record};
  /// By launch.
  std::map<const Order*, RecordId> launches_;
  std::map<const Order*, RecordId> ends_;
  std::map<ActorId, Records> thread_releases_;
  std::map<ActorId, Records> block_releases_;
  std::map<const Order*, Records> kernel_releases_;
  std::map<ActorId, Records> acquires_;
  std::map<ActorId, Records> grid_waits_;
  std::map<CellId, Records> polls_;
  std::map<Line, Records> plain_loads_;
  std::map<std::tuple<Line, std::int32_t, RecordId>, bool> first_touches_;
};

class MemoryRule {
 public:
  MemoryRule(const Events& events, const EventGraph& graph, const Linearization& run)
      : events_(events), paths_(events, graph, run), publication_(events, paths_) {
    for (const Conflict& conflict : analysis::conflicts_along(graph, run)) {
      if (graph[conflict.earlier].kind == EventKind::store) check_pair(conflict, *graph[conflict.earlier].cell);
    }
    for (EventId event(0); event.index() < events.count(); ++event.value) {
      const RecordId id = events[event].record;
      if (events.record_of(event).kind == Record::Kind::wait && event == events.first(id)) check_wait(id);
    }
    for (const Cells::Piece& piece : events.cells().pieces()) check_additions(piece.cell);
  }

  std::vector<Breach> breaches() && { return std::move(breaches_); }

 private:
  /// The setup is visible to all.
  Scope distance_between(EventId write, EventId access) const {
    if (events_[write].record == setup_record) return Scope::none;
    const Address address = events_.cells().piece_of(*events_[write].cell)->address;
    return distance_of(events_.record_of(write), events_.record_of(access), address, events_.recording().host);
  }

  void check_pair(Conflict pair, CellId cell) {
    tick();
    const auto [write, access] = pair;
    const Scope distance = distance_between(write, access);
    // What ld.global.nc loads must not change during its launch, or ptxas may move it even above a griddepcontrol.wait.
    const Record& load = events_.record_of(access);
    if (is_cached(load) && load.instruction->has(Modifier::nc) && distance <= Scope::gpu &&
        !publication_.is_published(write, cell, publication_.launch_of(load), distance))
      return breaches_.push_back({Breach::Rule::read_only, write, access, cell, distance});
    if (distance == Scope::none) return;
    if (!publication_.is_published(write, cell, access, distance))
      return breaches_.push_back({Breach::Rule::release, write, access, cell, distance});
    if (is_cached(load)) check_acquire(write, access, cell, distance);
  }

  void check_acquire(EventId write, EventId load, CellId cell, Scope distance) {
    if (distance > Scope::cta && !publication_.is_acquired(write, cell, load, distance) &&
        !publication_.is_first_touch(write, cell, load, distance))
      breaches_.push_back({Breach::Rule::acquire, write, load, cell, distance});
  }

  /// What a poll can still see while a write has not reached it: all back to the last write that has.
  std::vector<Windows::Sight> contents_before(const Events::Write& write, CellId cell, EventId poll) {
    const Cells::Piece& piece = *events_.cells().piece_of(cell);
    const std::vector<Events::Write>& writes = events_.writes_to(cell);
    std::vector<Windows::Sight> contents;
    for (auto earlier = std::ranges::find(writes, write.event, &Events::Write::event); earlier != writes.begin();) {
      --earlier;
      contents.push_back({events_.bytes_of(*earlier, piece)});
      if (publication_.is_published(earlier->event, cell, poll, distance_between(earlier->event, poll)))
        return contents;
    }
    contents.push_back({std::vector(piece.size, undefined_byte)});
    return contents;
  }

  /// An indivisible write is missing from all its cells at once.
  Windows::Premise without(const Events::Write& write, const Touch& look, CellId cell, EventId poll) {
    Windows::Premise premise;
    std::size_t most = 0;
    for (const Cells::Piece& piece : events_.cells().overlapping(look.address, look.size)) {
      if (piece.cell != cell &&
          std::ranges::count(events_.writes_to(piece.cell), write.event, &Events::Write::event) == 0)
        continue;
      premise.stale[piece.cell] = contents_before(write, piece.cell, poll);
      most = std::max(most, premise.stale[piece.cell].size());
    }
    for (auto& [stale_cell, contents] : premise.stale) contents.resize(most, Windows::Sight(contents.back()));
    return premise;
  }

  void check_look(RecordId wait, const Touch& look, CellId cell) {
    const Orders orders = paths_.as_function();
    const EventId arrival = events_.first(wait);
    for (const Events::Write& write : seen_writes(events_, wait, cell)) {
      const Scope distance = distance_between(write.event, arrival);
      if (write.touch != nullptr && std::min(look.scope, write.touch->scope) < distance &&
          !orders(write.event, arrival))
        breaches_.push_back({Breach::Rule::scope, write.event, arrival, cell, distance});
    }
    for (const Events::Write& write : Windows(events_, wait, orders).last_writes(cell)) {
      const Scope distance = distance_between(write.event, arrival);
      if (publication_.is_published(write.event, cell, arrival, distance)) {
        if (look.role == Touch::Role::glance) check_acquire(write.event, arrival, cell, distance);
        continue;
      }
      // A poll that cannot end on the older value waits for this one by itself.
      if (look.role == Touch::Role::glance || can_end(events_, wait, orders, without(write, look, cell, arrival))) {
        breaches_.push_back({Breach::Rule::release, write.event, arrival, cell, distance});
      } else if (std::min(look.scope, write.touch->scope) < distance) {
        breaches_.push_back({Breach::Rule::scope, write.event, arrival, cell, distance});
      }
    }
  }

  void check_wait(RecordId wait) {
    for (const Touch& look : events_.recording()[wait].touches) {
      if (!look.is_in_wait()) continue;
      for (const Cells::Piece& piece : events_.cells().overlapping(look.address, look.size))
        check_look(wait, look, piece.cell);
    }
  }

  /// Additions are atomic only within their scope.
  void check_additions(CellId cell) {
    const std::span<const Events::Write> writes = events_.writes_to(cell);
    std::size_t start = 0;
    Scope narrowest = Scope::sys;
    Scope widest_distance = Scope::none;
    for (std::size_t at = 0; at < writes.size(); ++at) {
      const Events::Write& write = writes[at];
      if (write.sharing != Sharing::addition) {
        start = at;
        narrowest = write.touch == nullptr ? Scope::sys : write.touch->scope;
        widest_distance = Scope::none;
        continue;
      }
      narrowest = std::min(narrowest, write.touch->scope);
      widest_distance = std::max(widest_distance, distance_between(writes[start].event, write.event));
      for (std::size_t other = start; narrowest < widest_distance && other < at; ++other) {
        tick();
        const Scope distance = distance_between(writes[other].event, write.event);
        if (std::min(writes[other].touch->scope, write.touch->scope) >= distance ||
            paths_.orders(writes[other].event, write.event))
          continue;
        return breaches_.push_back({Breach::Rule::scope, writes[other].event, write.event, cell, distance});
      }
    }
  }

  const Events& events_;
  Paths paths_;
  Publication publication_;
  std::vector<Breach> breaches_;
};

}  // namespace

std::vector<Breach> breaches_of_memory_rule(const Events& events, const EventGraph& graph, const Linearization& run) {
  return MemoryRule(events, graph, run).breaches();
}

}  // namespace chunkproof::ptx
