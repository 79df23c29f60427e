#include <algorithm>

#include "formats/msccl/editing/edit.hpp"
#include "support/error.hpp"
#include "tools/mutate/mutate.hpp"

namespace chunkproof::mutate {
namespace {

bool does_the_same(const msccl::Step& one, const msccl::Step& other) {
  return one.type == other.type && one.src == other.src && one.dst == other.dst && one.count == other.count &&
         one.wait == other.wait;
}

bool applies(EditKind kind, const msccl::Schedule& schedule, StepRef ref) {
  const msccl::Step& step = schedule.step(ref);
  const StepRef next{ref.rank, ref.block, ref.step + 1};
  const bool communicates = step.effects().sends || step.effects().receives;
  switch (kind) {
    case EditKind::drop:
    case EditKind::repeat:
      return true;
    case EditKind::swap:
      return schedule.has(next) && !does_the_same(step, schedule.step(next));
    case EditKind::drop_wait:
    case EditKind::misdirect_wait:
      return step.wait.has_value();
    case EditKind::peer:
      return communicates && schedule.ranks > 2;
    case EditKind::channel:
      return communicates;
    default:
      return step.lanes() > 0;
  }
}

class Editor {
 public:
  Editor(msccl::Schedule& schedule, StepRef ref, Random& random)
      : schedule_(schedule),
        ref_(ref),
        block_(schedule.gpus[ref.rank.index()].blocks[ref.block.index()]),
        step_(schedule.step(ref)),
        random_(random) {}

  std::string apply(EditKind kind) {
    switch (kind) {
      case EditKind::drop:
        erase_step(schedule_, ref_);
        return "dropped";
      case EditKind::repeat:
        insert_step(schedule_, {ref_.rank, ref_.block, ref_.step + 1}, msccl::Step(step_));
        return "repeated";
      case EditKind::swap:
        swap_steps(schedule_, ref_);
        return "swapped with the next step";
      case EditKind::drop_wait:
        step_.wait.reset();
        return "its wait is dropped";
      case EditKind::misdirect_wait:
        return misdirect_wait();
      case EditKind::type:
        return change_type();
      case EditKind::offset:
        return change_offset();
      case EditKind::count:
        return nudge("cnt", step_.count, 1);
      case EditKind::peer:
        return change_peer();
      case EditKind::channel:
        return change_channel();
    }
    throw InternalError("every kind of edit is handled");
  }

 private:
  std::string nudge(const char* name, std::int32_t& field, std::int32_t least) {
    const std::int32_t before = field;
    constexpr std::int32_t most = std::numeric_limits<std::int32_t>::max();
    field += before == most || (before > least && random_.one_in(2)) ? -1 : 1;
    return fmt::format("{} changes from {} to {}", name, before, field);
  }

  std::string misdirect_wait() {
    std::vector<msccl::Wait> others;
    for (const msccl::Block& block : schedule_.gpus[ref_.rank.index()].blocks) {
      for (msccl::Wait wait{block.id}; wait.step < std::ssize(block.steps); ++wait.step) {
        if (block.steps[wait.step].publishes && wait != *step_.wait) others.push_back(wait);
      }
    }
    if (others.empty()) return nudge("deps", step_.wait->step, 0);
    step_.wait = random_.pick(others);
    return fmt::format("now waits for block {} step {}", step_.wait->block, step_.wait->step);
  }

  /// Mostly keeps the step's messages as they are, since an unmatched one is the easiest fault to find.
  std::string change_type() {
    using enum StepType;
    const Effects before = step_.effects();
    std::vector<StepType> types;
    std::vector<StepType> same_messages;
    for (const StepType type : {s, r, rcs, rrs, rrc, rrcs, cpy, re}) {
      const Effects after = effects_of(type);
      if (type == step_.type || (after.sends && !block_.send_peer) || (after.receives && !block_.receive_peer))
        continue;
      types.push_back(type);
      if (after.sends == before.sends && after.receives == before.receives) same_messages.push_back(type);
    }
    step_.type = random_.pick(same_messages.empty() || random_.one_in(4) ? types : same_messages);
    if (!before.reads_src) step_.src = step_.dst;
    if (!before.writes_dst) step_.dst = step_.src;
    return fmt::format("its type becomes {}", step_type_names[step_.type]);
  }

  std::string change_offset() {
    const bool in_src = !step_.effects().writes_dst || (step_.effects().reads_src && random_.one_in(2));
    return in_src ? nudge("srcoff", step_.src.offset, 0) : nudge("dstoff", step_.dst.offset, 0);
  }

  std::string change_peer() {
    const bool sending = !step_.effects().receives || (step_.effects().sends && random_.one_in(2));
    std::optional<Rank>& peer = sending ? block_.send_peer : block_.receive_peer;
    Rank other = ref_.rank;
    while (other == ref_.rank || other == peer) other = Rank(random_.between(0, schedule_.ranks - 1));
    peer = other;
    return fmt::format("its block now {} rank {}", sending ? "sends to" : "receives from", other);
  }

  std::string change_channel() {
    std::string description = nudge("its block's chan", block_.channel.value, 0);
    if (schedule_.channels == block_.channel.value) nudge("nchannels", *schedule_.channels, *schedule_.channels);
    return description;
  }

  msccl::Schedule& schedule_;
  StepRef ref_;
  msccl::Block& block_;
  msccl::Step& step_;
  Random& random_;
};

bool ids_count_up(const msccl::Schedule& schedule) {
  return std::ranges::all_of(schedule.gpus, [&](const msccl::Gpu& gpu) {
    return gpu.rank.value == &gpu - schedule.gpus.data() &&
           std::ranges::all_of(gpu.blocks,
                               [&](const msccl::Block& block) { return block.id.value == &block - gpu.blocks.data(); });
  });
}

}  // namespace

Mutation mutate(msccl::Schedule& schedule, Random& random) {
  if (schedule.step_count() == 0) throw InputError("the schedule has no step to edit");
  if (!ids_count_up(schedule))
    throw InputError("the ids of ranks and blocks must count up from 0; check says where they do not");
  while (true) {
    const auto kind = static_cast<EditKind>(random.below(edit_kind_names.spellings.size()));
    std::vector<StepRef> places;
    for_each_step(schedule, [&](StepRef ref, const msccl::Step& /*step*/) {
      if (applies(kind, schedule, ref)) places.push_back(ref);
    });
    if (places.empty()) continue;
    const StepRef ref = random.pick(places);
    const msccl::Step before = schedule.step(ref);
    const std::string what = Editor(schedule, ref, random).apply(kind);
    return {kind, ref, before.position.line,
            fmt::format("{} ({}): {}", step_text(ref), step_type_names[before.type], what)};
  }
}

}  // namespace chunkproof::mutate
