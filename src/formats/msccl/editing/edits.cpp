#include "formats/msccl/editing/edits.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof::msccl {
namespace {

template <class Move>
void move_waits(Schedule& schedule, StepRef at, Move&& new_position) {
  for (Block& block : schedule.gpus[at.rank.index()].blocks) {
    for (Step& step : block.steps) {
      if (step.wait && step.wait->block == at.block && schedule.has({at.rank, at.block, step.wait->step})) {
        step.wait->step = new_position(step.wait->step);
      }
    }
  }
}

/// The step itself, or one of the nops before it, that can take `wait` without losing what it waits for.
Step* room_for(Block& block, std::int32_t position, Wait wait) {
  for (std::int32_t at = position; at >= 0 && (at == position || block.steps[at].type == StepType::nop); --at) {
    const std::optional<Wait> own = block.steps[at].wait;
    if (!own || (own->block == wait.block && own->step <= wait.step)) return &block.steps[at];
  }
  return nullptr;
}

std::string changes_text(const Step& before, const Step& after) {
  std::vector<std::string> changes;
  if (after.type != before.type)
    changes.push_back(fmt::format("the type {}, not {}", step_type_names[after.type], step_type_names[before.type]));
  if (after.src != before.src)
    changes.push_back(fmt::format("src {}, not {}", operand_text(after.src), operand_text(before.src)));
  if (after.dst != before.dst)
    changes.push_back(fmt::format("dst {}, not {}", operand_text(after.dst), operand_text(before.dst)));
  if (after.count != before.count) changes.push_back(fmt::format("cnt {}, not {}", after.count, before.count));
  if (after.publishes != before.publishes) changes.push_back(fmt::format("hasdep {:d}", after.publishes));
  return join(changes, ", and ");
}

/// An edit of one step.
Edit at_step(const Schedule& schedule, StepRef ref, std::string text, std::function<bool(Schedule&, StepRef)> change) {
  Change wherever = [id = ScheduleEditor(schedule).id_of(ref), change = std::move(change)](Schedule& edited) {
    const std::optional<StepRef> found = find_step(edited, id);
    return found && change(edited, *found);
  };
  return {std::move(text), std::move(wherever)};
}

}  // namespace

std::optional<StepRef> find_step(const Schedule& schedule, StepId id) {
  for (const Block& block : schedule.gpus[id.rank.index()].blocks) {
    const auto found = std::ranges::find(block.steps, id.serial, [](const Step& step) { return step.position.byte; });
    if (found != block.steps.end())
      return StepRef{id.rank, block.id, static_cast<std::int32_t>(found - block.steps.begin())};
  }
  return std::nullopt;
}

SourcePosition unused_position(const Gpu& gpu) {
  SourcePosition position;
  for (const Block& block : gpu.blocks) {
    for (const Step& step : block.steps) position.byte = std::max(position.byte, step.position.byte + 1);
  }
  return position;
}

Step waiting_nop(Wait wait, SourcePosition position) {
  return {.dst = {Buffer::output, -1}, .count = 0, .wait = wait, .position = position};
}

ShownStep shown_whole(const Schedule& schedule, StepRef ref) {
  const Step& step = schedule.step(ref);
  const Block& block = schedule.block(ref);
  const Effects effects = step.effects();
  std::vector<std::string> parts;
  if (effects.receives) parts.push_back(fmt::format("receives from rank {}", block.receive_peer.value_or(Rank(-1))));
  if (effects.reads_src)
    parts.push_back((effects.receives || effects.reads_dst ? "adds " : "reads ") + operand_text(step.src, step.count));
  if (effects.writes_dst) parts.push_back("stores in " + operand_text(step.dst, step.count));
  if (effects.sends) parts.push_back(fmt::format("sends to rank {}", block.send_peer.value_or(Rank(-1))));
  return shown(schedule, ref, parts.empty() ? "moves nothing" : join(parts, ", "));
}

void insert_step(Schedule& schedule, const Insertion& place, const Step& step) {
  const StepRef at = place.at;
  std::vector<Step>& steps = block_at(schedule, at).steps;
  steps.insert(steps.begin() + at.step, step);
  move_waits(schedule, at, [&](std::int32_t position) {
    const auto named = static_cast<std::int32_t>(place.renumbered(position));
    if (named == at.step) schedule.step(at).publishes = true;
    return named;
  });
}

void erase_step(Schedule& schedule, StepRef at) {
  move_waits(schedule, at, [&](std::int32_t position) { return position > at.step ? position - 1 : position; });
  std::vector<Step>& steps = block_at(schedule, at).steps;
  steps.erase(steps.begin() + at.step);
}

void swap_steps(Schedule& schedule, StepRef at) {
  std::swap(schedule.step(at), schedule.step({at.rank, at.block, at.step + 1}));
  move_waits(schedule, at, [&](std::int32_t position) {
    return position == at.step || position == at.step + 1 ? 2 * at.step + 1 - position : position;
  });
}

bool apply_edits(std::span<const Edit> edits, Schedule& schedule) {
  return std::ranges::all_of(edits,
                             [&](const Edit& edit) { return std::any_cast<const Change&>(edit.change)(schedule); });
}

Edit rewrite_step(const Schedule& schedule, StepRef ref, const Step& changed) {
  const Step before = schedule.step(ref);
  const std::string text = fmt::format("give {} {}", step_text(ref), changes_text(before, changed));
  Edit edit = at_step(schedule, ref, text, [=](Schedule& edited, StepRef at) {
    const auto take = [&](auto field) {
      if (changed.*field != before.*field) edited.step(at).*field = changed.*field;
    };
    take(&Step::type);
    take(&Step::src);
    take(&Step::dst);
    take(&Step::count);
    take(&Step::publishes);
    return true;
  });
  edit.steps = {shown_whole(schedule, ref)};
  return edit;
}

// The later step waits itself if it can, or else by a nop.
Edit ScheduleEditor::order(StepRef earlier, StepRef later) const {
  Block own = schedule_.block(later);
  const Step* const holder = room_for(own, later.step, {earlier.block, earlier.step});
  const std::string attributes = fmt::format("depid=\"{}\" deps=\"{}\"", earlier.block, earlier.step);
  std::string text =
      holder == nullptr
          ? fmt::format("add a nop with {} before {}", attributes, step_text(later))
          : fmt::format("give {} {}",
                        step_text({later.rank, later.block, static_cast<std::int32_t>(holder - own.steps.data())}),
                        attributes);
  if (!schedule_.step(earlier).publishes)
    text += fmt::format(", {} block {} step {} hasdep=\"1\"", holder == nullptr ? "and give" : "and", earlier.block,
                        earlier.step);
  return at_step(schedule_, later, text, [id = id_of(earlier)](Schedule& edited, StepRef at) {
    const std::optional<StepRef> target = find_step(edited, id);
    if (!target || target->block == at.block) return false;
    edited.step(*target).publishes = true;
    const Wait wait{target->block, target->step};
    if (Step* room = room_for(block_at(edited, at), at.step, wait)) {
      room->wait = wait;
    } else {
      insert_step(edited, {at}, waiting_nop(wait, unused_position(edited.gpus[at.rank.index()])));
    }
    return true;
  });
}

Edit drop_wait(const Schedule& schedule, StepRef ref) {
  const Step& step = schedule.step(ref);
  if (step.type == StepType::nop) return remove_step(schedule, ref);
  const auto follows_nop = [](const Schedule& whole, StepRef at) {
    return at.step > 0 && whole.step({at.rank, at.block, at.step - 1}).type == StepType::nop;
  };
  const std::string text =
      follows_nop(schedule, ref)
          ? fmt::format("give {} the wait of the nop before it, and remove that nop", step_text(ref))
          : "remove the wait of " + step_text(ref);
  return at_step(schedule, ref, text, [=](Schedule& edited, StepRef at) {
    const StepRef before{at.rank, at.block, at.step - 1};
    edited.step(at).wait = follows_nop(edited, at) ? edited.step(before).wait : std::nullopt;
    if (follows_nop(edited, at)) erase_step(edited, before);
    return true;
  });
}

Edit remove_step(const Schedule& schedule, StepRef ref) {
  Edit edit = at_step(schedule, ref, "remove " + step_text(ref), [](Schedule& edited, StepRef at) {
    erase_step(edited, at);
    return true;
  });
  edit.steps = {shown_whole(schedule, ref)};
  return edit;
}

Edit swap_with_next(const Schedule& schedule, StepRef ref, Waits waits) {
  const std::string text =
      fmt::format("swap {} with the next step{}", step_text(ref), waits == Waits::stay ? ", and change no deps" : "");
  Edit edit = at_step(schedule, ref, text, [=](Schedule& edited, StepRef at) {
    const StepRef next{at.rank, at.block, at.step + 1};
    if (!edited.has(next)) return false;
    waits == Waits::follow ? swap_steps(edited, at) : std::swap(edited.step(at), edited.step(next));
    return true;
  });
  for (const StepRef step : {ref, StepRef{ref.rank, ref.block, ref.step + 1}}) {
    if (schedule.has(step)) edit.steps.push_back(shown_whole(schedule, step));
  }
  return edit;
}

Edit change_channel(const Schedule& schedule, const std::vector<StepRef>& blocks, Channel channel) {
  std::vector<std::string> names;
  names.reserve(blocks.size());
  for (const StepRef block : blocks) names.push_back(fmt::format("rank {} block {}", block.rank, block.block));
  const bool is_new = channel.value >= schedule.channels.value_or(channel.value + 1);
  std::vector<std::string> parts;
  if (schedule.block(blocks[0]).channel != channel)
    parts.push_back(fmt::format("move {} to channel {}", listed(names), channel));
  if (is_new) parts.push_back(fmt::format("set nchannels to {}", channel.value + 1));
  return {join(parts, ", and "), Change([=](Schedule& edited) {
            for (const StepRef block : blocks) {
              if (block.block.index() >= edited.gpus[block.rank.index()].blocks.size()) return false;
              block_at(edited, block).channel = channel;
            }
            if (edited.channels) edited.channels = std::max(*edited.channels, channel.value + 1);
            return true;
          })};
}

std::optional<Edit> drop_idle_peers(const Schedule& schedule) {
  const auto drop = [](Schedule& edited) {
    std::vector<std::string> changes;
    for (Gpu& gpu : edited.gpus) {
      for (Block& block : gpu.blocks) {
        if (!block.uses(&Effects::sends) && std::exchange(block.send_peer, std::nullopt))
          changes.push_back(fmt::format("give rank {} block {} send=\"-1\"", gpu.rank, block.id));
        if (!block.uses(&Effects::receives) && std::exchange(block.receive_peer, std::nullopt))
          changes.push_back(fmt::format("give rank {} block {} recv=\"-1\"", gpu.rank, block.id));
      }
    }
    return changes;
  };
  Schedule copy = schedule;
  const std::vector<std::string> changes = drop(copy);
  if (changes.empty()) return std::nullopt;
  return Edit{join(changes, ", and "), Change([=](Schedule& edited) { return !drop(edited).empty(); })};
}

Edit lower_max_bytes(std::uint64_t max_bytes) {
  return {fmt::format("set maxBytes to {}", max_bytes), Change([=](Schedule& edited) {
            edited.max_bytes = max_bytes;
            return max_bytes > 0 && max_bytes >= edited.min_bytes.value_or(0);
          })};
}

}  // namespace chunkproof::msccl
