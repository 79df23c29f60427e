// The faults that a compiler pass can make in a schedule.
#include <algorithm>

#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {
namespace {

bool does_the_same(const Step& one, const Step& other) {
  return one.type == other.type && one.src == other.src && one.dst == other.dst && one.count == other.count &&
         one.wait == other.wait;
}

bool applies(Fault kind, const Schedule& schedule, StepRef ref) {
  const Step& step = schedule.step(ref);
  const StepRef next{ref.rank, ref.block, ref.step + 1};
  const bool communicates = step.effects().sends || step.effects().receives;
  switch (kind) {
    case Fault::drop:
    case Fault::repeat:
      return true;
    case Fault::swap:
      return schedule.has(next) && !does_the_same(step, schedule.step(next));
    case Fault::drop_wait:
    case Fault::misdirect_wait:
      return step.wait.has_value();
    case Fault::peer:
      return communicates && schedule.ranks > 2;
    case Fault::channel:
      return communicates;
    default:
      return step.lanes() > 0;
  }
}

class Mutator {
 public:
  Mutator(Schedule& schedule, StepRef ref, Random& random)
      : schedule_(schedule), ref_(ref), block_(block_at(schedule, ref)), step_(schedule.step(ref)), random_(random) {}

  std::string apply(Fault kind) {
    switch (kind) {
      case Fault::drop:
        erase_step(schedule_, ref_);
        return "dropped";
      case Fault::repeat:
        insert_step(schedule_, {{ref_.rank, ref_.block, ref_.step + 1}}, Step(step_));
        return "repeated";
      case Fault::swap:
        swap_steps(schedule_, ref_);
        return "swapped with the next step";
      case Fault::drop_wait:
        step_.wait.reset();
        return "its wait is dropped";
      case Fault::misdirect_wait:
        return misdirect_wait();
      case Fault::type:
        return change_type();
      case Fault::offset:
        return change_offset();
      case Fault::count:
        return nudge("cnt", step_.count, 1);
      case Fault::peer:
        return change_peer();
      case Fault::channel:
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
    std::vector<Wait> others;
    for (const Block& block : schedule_.gpus[ref_.rank.index()].blocks) {
      for (Wait wait{block.id}; wait.step < std::ssize(block.steps); ++wait.step) {
        if (block.steps[wait.step].publishes && wait != *step_.wait) others.push_back(wait);
      }
    }
    if (others.empty()) return nudge("deps", step_.wait->step, 0);
    step_.wait = random_.pick(others);
    return fmt::format("now waits for block {} step {}", step_.wait->block, step_.wait->step);
  }

  /// Mostly keeps the step's messages as they are, since an unmatched one is the easiest fault to find.
  std::string change_type() {
    const Effects before = step_.effects();
    std::vector<StepType> types;
    std::vector<StepType> same_messages;
    for (const StepType type : moving_types) {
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

  Schedule& schedule_;
  StepRef ref_;
  Block& block_;
  Step& step_;
  Random& random_;
};

bool ids_count_up(const Schedule& schedule) {
  return std::ranges::all_of(schedule.gpus, [&](const Gpu& gpu) {
    return gpu.rank.value == &gpu - schedule.gpus.data() && std::ranges::all_of(gpu.blocks, [&](const Block& block) {
             return block.id.value == &block - gpu.blocks.data();
           });
  });
}

}  // namespace

std::vector<StepRef> ScheduleEditor::places_for(Fault fault) const {
  if (!ids_count_up(schedule_))
    throw InputError("the ids of ranks and blocks must count up from 0; check says where they do not");
  std::vector<StepRef> places;
  for_each_step(schedule_, [&](StepRef ref, const Step& /*step*/) {
    if (applies(fault, schedule_, ref)) places.push_back(ref);
  });
  return places;
}

Mutation ScheduleEditor::mutate(Fault fault, StepRef place, Random& random) const {
  Schedule mutant = schedule_;
  const std::string what = Mutator(mutant, place, random).apply(fault);
  const Step& before = schedule_.step(place);
  return {fault, place, before.position.line,
          fmt::format("{} ({}): {}", step_text(place), step_type_names[before.type], what),
          std::make_unique<ScheduleProgram>(std::move(mutant))};
}

}  // namespace chunkproof::msccl
