#include "formats/ptx/run/conditions.hpp"

#include <algorithm>
#include <map>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

/// All that a wait can do on the values of its windows.
class LocalGraph {
 public:
  enum class Flaw : std::uint8_t { none, too_large, plain_load, shared_poll, other_end, weaker_fence, spin };

  LocalGraph(const Events& events, RecordId wait, const Orders& orders, const Windows::Premise& premise)
      : world_(events.recording().machine->world()),
        record_(events.recording()[wait]),
        windows_(events, wait, orders, premise),
        ticket_windows_(events, record_.previous.front(), orders, premise),
        may_poll_shared_memory_(!events.recording().launches_with_last_block.contains(record_.order)) {}

  bool can_end() && {
    explore(true);
    return has_end_ || flaw_ != Flaw::none;
  }

  Flaw flaw() && {
    explore(false);
    ensure(has_end_ || flaw_ != Flaw::none, "a wait can end as it has in the recording");
    return flaw_ == Flaw::none && has_late_cycle() ? Flaw::spin : flaw_;
  }

 private:
  struct Choice {
    Windows::Sight sight;
    TaintId taint;
  };

  const std::vector<Choice>& choices_of(const Waiter::Look& look) {
    const auto [entry, is_new] = choices_.try_emplace(look);
    if (!is_new) return entry->second;
    const std::optional<std::vector<Windows::Sight>> sights =
        (look.is_ticket ? ticket_windows_ : windows_).of(look.address, look.size);
    if (!sights) {
      flaw_ = Flaw::too_large;
      return entry->second;
    }
    for (const Windows::Sight& sight : *sights) entry->second.push_back({sight, world_.taints.new_poll()});
    // A compiler may load it once for all turns.
    const auto is_first = [&](const Windows::Sight& sight) {
      return std::ranges::all_of(sight.bytes, is_number) && sight.bytes == sights->front().bytes;
    };
    if (!look.is_poll && !std::ranges::all_of(*sights, is_first)) flaw_ = Flaw::plain_load;
    if (!may_poll_shared_memory_ && SharedAddress::of(look.address)) flaw_ = Flaw::shared_poll;
    return entry->second;
  }

  /// The memory rule sees only the recorded looks. Others must have no narrower scope, and bring nothing into L1.
  bool is_as_recorded(const Waiter::Look& look, Scope scope) const {
    const auto recorded = std::ranges::find(record_.touches, look.address, &Touch::address);
    if (recorded == record_.touches.end()) return look.is_poll || SharedAddress::of(look.address);
    return scope >= recorded->scope;
  }

  void note_end(const Waiter& waiter) {
    const StateKey sources = waiter.opaque_sources();
    if (has_end_ && sources != end_sources_) flaw_ = Flaw::other_end;
    if (waiter.release() < record_.release || waiter.acquire() < record_.acquire) flaw_ = Flaw::weaker_fence;
    has_end_ = true;
    end_sources_ = sources;
  }

  /// Nothing for the recorded end.
  std::optional<std::size_t> number_of(Waiter waiter) {
    StateKey key = waiter.key();
    if (key == record_.wait->end) {
      note_end(waiter);
      return std::nullopt;
    }
    std::ranges::copy(waiter.opaque_sources(), std::back_inserter(key));
    key.insert(key.end(), {static_cast<std::uint64_t>(waiter.release()), static_cast<std::uint64_t>(waiter.acquire())});
    const auto [entry, is_new] = numbers_.try_emplace(std::move(key), numbers_.size());
    if (is_new) unexplored_.emplace_back(entry->second, std::move(waiter));
    limit_states(numbers_.size(), record_.wait->start);
    return entry->second;
  }

  void explore(bool stops_at_end) {
    Thread start = record_.wait->start;
    start.is_of_any_block = record_.is_of_last_block;
    number_of(Waiter(world_, std::move(start)));
    while (!unexplored_.empty() && flaw_ == Flaw::none && !(stops_at_end && has_end_)) {
      const auto [number, waiter] = std::move(unexplored_.back());
      unexplored_.pop_back();
      const std::optional<Waiter::Look> look = waiter.next_look();
      if (!look) {
        flaw_ = Flaw::other_end;
        return;
      }
      if (!is_as_recorded(*look, waiter.thread().instruction().scope())) flaw_ = Flaw::weaker_fence;
      for (const Choice& choice : choices_of(*look)) {
        tick();
        Waiter next = waiter;
        next.see(choice.sight.bytes, choice.taint);
        const std::optional<std::size_t> reached = number_of(std::move(next));
        if (reached && choice.sight.is_late) late_steps_.emplace(number, *reached);
      }
    }
  }

  /// Takes away the states that no late step leads to. Those that are left lie on a cycle, or behind one.
  bool has_late_cycle() const {
    std::vector<std::size_t> entries(numbers_.size());
    for (const auto& [from, to] : late_steps_) ++entries[to];
    std::vector<std::size_t> taken;
    for (std::size_t state = 0; state < entries.size(); ++state) {
      if (entries[state] == 0) taken.push_back(state);
    }
    for (std::size_t next = 0; next < taken.size(); ++next) {
      const auto [first, end] = late_steps_.equal_range(taken[next]);
      for (auto step = first; step != end; ++step) {
        if (--entries[step->second] == 0) taken.push_back(step->second);
      }
    }
    return taken.size() < entries.size();
  }

  World& world_;
  const Record& record_;
  Windows windows_;
  Windows ticket_windows_;
  bool may_poll_shared_memory_;
  std::map<Waiter::Look, std::vector<Choice>> choices_;
  std::map<StateKey, std::size_t> numbers_;
  std::vector<std::pair<std::size_t, Waiter>> unexplored_;
  std::multimap<std::size_t, std::size_t> late_steps_;
  bool has_end_ = false;
  StateKey end_sources_;
  Flaw flaw_ = Flaw::none;
};

std::optional<Doubt> doubt_about_wait(const Events& events, RecordId wait, const Orders& orders) {
  using enum LocalGraph::Flaw;
  const LocalGraph::Flaw flaw = LocalGraph(events, wait, orders, {}).flaw();
  if (flaw == none) return std::nullopt;
  const Recording& recording = events.recording();
  if (recording[wait].takes_ticket() && (flaw == other_end || flaw == too_large)) {
    std::string reason = fmt::format(
        "the result of the atomic at {} depends on timing; chunkproof follows that only if it leads to a wait on the "
        "same counter, or tells each block once whether it is the last",
        recording[wait].place());
    if (!recording.flaw_of_last_block.empty()) reason += ", but here " + recording.flaw_of_last_block;
    return Doubt{std::move(reason), wait, true};
  }
  constexpr Names<LocalGraph::Flaw, 7> reasons{
      {"",
       "can see more values than chunkproof follows, or payload to which others add; poll a flag that holds a number",
       "makes a plain load of memory that can change meanwhile; load that once before the loop, or once after it",
       "looks at shared memory in a kernel whose last block does more than the others; use a __syncthreads() instead",
       "can end in more than one way, since what it sees depends on timing, as at a contested lock or in a spin that "
       "holds a barrier or a vote; wait for a value that one write makes, and do not use the polled value afterwards",
       "has other fences, scopes or plain loads on some of its paths; make all turns alike, and put the fence after "
       "the loop",
       "may miss its value, since a later write can replace that; compare with >=, or let the writer wait until the "
       "value has been seen"}};
  return Doubt{fmt::format("the wait at {} {}", recording[wait].place(), reasons[flaw]), wait, flaw == other_end};
}

std::optional<Doubt> doubt_about_barrier(const Events& events, const Record& barrier, const Orders& orders) {
  const RecordId round = *barrier.earlier_round;
  const auto follows_round = [&](RecordId arrival) {
    return arrival == round || orders(events.last(round), events.last(arrival));
  };
  if (std::ranges::all_of(barrier.previous, follows_round)) return std::nullopt;
  return Doubt{fmt::format(
      "which warps meet at the barrier at {} can depend on timing; give each group of warps a barrier of its own",
      barrier.place())};
}

std::optional<Doubt> doubt_about_outputs(const Host& host, const Record& leave) {
  const auto opaque = std::ranges::find_if(leave.touches, [](const Touch& touch) {
    return touch.role == Touch::Role::result && is_opaque(touch.bytes.front());
  });
  if (opaque == leave.touches.end() || host.is_fused) return std::nullopt;
  return Doubt{
      fmt::format("output element {} of rank {} in call {} is no sum of {} inputs that chunkproof can follow; see that "
                  "\"type\" is the kernel's, or give \"fused_row\" if it is scaled, normed or quantised",
                  opaque->address, leave.order->rank, leave.order->call + 1, element_names[host.element])};
}

}  // namespace

bool can_end(const Events& events, RecordId wait, const Orders& orders, const Windows::Premise& premise) {
  return LocalGraph(events, wait, orders, premise).can_end();
}

bool is_awaited(const Events& events, RecordId wait, EventId event, const Orders& orders) {
  // Guard: a wait cannot end without the source of its edge.
  return orders(event, events.first(wait)) || !can_end(events, wait, orders, {.absent = event});
}

std::vector<Doubt> doubts_about(const Events& events, const Orders& orders, bool checks_outputs) {
  const Recording& recording = events.recording();
  std::vector<Doubt> doubts;
  const auto keep = [&](std::optional<Doubt> doubt) {
    if (doubt) doubts.push_back(std::move(*doubt));
  };
  for (EventId event(0); event.index() < events.count(); event = EventId(events.last(events[event].record).value + 1)) {
    const Record& record = events.record_of(event);
    // Guard: each wait ends, and in its recorded state.
    if (record.kind == Record::Kind::wait) keep(doubt_about_wait(events, events[event].record, orders));
    if (record.earlier_round) keep(doubt_about_barrier(events, record, orders));
    if (checks_outputs && record.is_order(Order::Kind::leave)) keep(doubt_about_outputs(recording.host, record));
  }
  return doubts;
}

}  // namespace chunkproof::ptx
