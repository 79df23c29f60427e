// The order in which a machine's actors move when nobody names it.
#include <algorithm>
#include <set>
#include <utility>

#include "formats/ptx/machine/machine.hpp"

namespace chunkproof::ptx {
namespace {

/// A loop with a barrier or a vote is no wait, so its thread never blocks. One that keeps seeing the same is set aside
/// until nothing else can move.
class Idlers {
 public:
  void note(const Record& record) {
    constexpr int repeats_of_idler = 4;
    has_written_ = has_written_ || std::ranges::any_of(record.touches, &Touch::changes_memory);
    if (record.kind != Record::Kind::wait) return;
    Look& last = looks_[record.actor.value];
    const Touch& look = record.touches.front();
    // A compare-and-swap that succeeds has done something.
    if (record.touches.back().changes_memory() || last.instruction != record.instruction ||
        last.address != look.address || last.bytes != look.bytes)
      last = {record.instruction, look.address, look.bytes};
    if (++last.repeats % repeats_of_idler != 0) return;
    aside_.insert(record.actor);
    place_ = record.place();
  }

  bool is_aside(ActorId actor) const { return aside_.contains(actor); }

  /// Those that go on now that nothing else can. While an action is held, they may be waiting for that.
  std::vector<ActorId> resume(bool is_any_held) {
    // A loop that has work of its own writes something long before.
    constexpr int most_idle_rounds = 64;
    idle_rounds_ = std::exchange(has_written_, false) ? 0 : idle_rounds_ + 1;
    if (aside_.empty() || (is_any_held && idle_rounds_ > 0)) return {};
    if (idle_rounds_ > most_idle_rounds) {
      throw Undecided(
          fmt::format("the spin at {} has not ended, and holds a barrier or a vote, which chunkproof does not follow; "
                      "let each thread spin by itself, and meet the others afterwards",
                      place_));
    }
    const std::set<ActorId> resumed = std::exchange(aside_, {});
    return {resumed.begin(), resumed.end()};
  }

 private:
  struct Look {
    const Instruction* instruction = nullptr;
    Address address = 0;
    std::vector<Byte> bytes;
    int repeats = 0;
  };

  std::unordered_map<std::int32_t, Look> looks_;
  std::set<ActorId> aside_;
  std::string place_;
  bool has_written_ = false;
  int idle_rounds_ = 0;
};

}  // namespace

void Machine::run(const Schedule& schedule, const std::function<void(Record)>& on_record) {
  Idlers idlers;
  const auto would_overlap = [&](ActorId actor) {
    return host_.is_stream(actor) && actor.value >= host_.ranks &&
           std::ranges::any_of(grids_[host_.rank_of(actor).index()], [](const Grid& grid) { return grid.running > 0; });
  };
  const auto is_held = [&](ActorId actor) {
    if (idlers.is_aside(actor) || (!schedule.overlaps && would_overlap(actor))) return true;
    return schedule.is_held && (host_.is_stream(actor) || thread(actor) != nullptr) &&
           schedule.is_held({actor.value, actions_of(actor)});
  };
  const auto take_turn = [&](ActorId actor, std::size_t length) {
    for (std::size_t made = 0; made < length && !is_held(actor); ++made) {
      std::optional<Record> record = perform(actor);
      if (!record) return;
      // A barrier with a count may have let others go, and left this thread.
      if (record->kind == Record::Kind::meeting) wake(actor);
      idlers.note(*record);
      if (on_record) on_record(std::move(*record));
    }
  };
  for (std::vector<ActorId> resumed = unfinished(); !resumed.empty() && !stop_;
       resumed = idlers.resume(schedule.is_held != nullptr)) {
    std::ranges::reverse(resumed);
    wake_all(resumed);
    while (!awake_.empty() && !stop_) {
      if (schedule.random != nullptr) std::swap(awake_.back(), schedule.random->pick(awake_));
      const ActorId actor = awake_.back();
      awake_.pop_back();
      is_awake_[actor.index()] = false;
      take_turn(actor, schedule.random != nullptr ? 1 + schedule.random->below(2) : limits::actions_of_run);
    }
  }
}

}  // namespace chunkproof::ptx
