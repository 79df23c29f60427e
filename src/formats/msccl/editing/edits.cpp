#include "formats/msccl/editing/edits.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof::msccl {
namespace {

/// Gives `clause` if a wait for the block of `at` has changed.
std::string move_waits(Schedule& schedule, StepRef at, const std::string& clause, const auto& new_position) {
  bool has_changed = false;
  for (Block& block : schedule.gpus[at.rank.index()].blocks) {
    for (Step& step : block.steps) {
      if (!step.wait || step.wait->block != at.block || step.wait->step == std::numeric_limits<std::int32_t>::max())
        continue;
      const std::int32_t position = new_position(step.wait->step);
      has_changed = std::exchange(step.wait->step, position) != position || has_changed;
    }
  }
  return has_changed ? fmt::format(", and {} where depid is {}", clause, at.block) : "";
}

/// For a block whose steps have moved from `first` on.
std::string numbering_from(const Schedule& schedule, StepRef first) {
  return schedule.has(first) ? ", and renumber s" : "";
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

/// An edit of one step, wherever that is by then.
Edit at_step(const Schedule& schedule, StepRef ref, std::function<Done(Schedule&, StepRef)> change) {
  return {Change([id = ScheduleEditor(schedule).id_of(ref), change = std::move(change)](Schedule& edited) {
    const std::optional<StepRef> found = find_step(edited, id);
    return found ? change(edited, *found) : std::nullopt;
  })};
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

std::string insert_step(Schedule& schedule, const Insertion& place, const Step& step) {
  const StepRef at = place.at;
  std::vector<Step>& steps = block_at(schedule, at).steps;
  steps.insert(steps.begin() + at.step, step);
  const std::int32_t first_raised = at.step + (place.renumbering == Renumbering::all ? 0 : 1);
  const std::string clause = fmt::format("raise by one each deps from {} on", first_raised);
  return numbering_from(schedule, {at.rank, at.block, at.step + 1}) +
         move_waits(schedule, at, clause, [&](std::int32_t position) {
           const auto named = static_cast<std::int32_t>(place.renumbered(position));
           if (named == at.step) schedule.step(at).publishes = true;
           return named;
         });
}

std::string erase_step(Schedule& schedule, StepRef at) {
  std::vector<Step>& steps = block_at(schedule, at).steps;
  steps.erase(steps.begin() + at.step);
  return numbering_from(schedule, at) + lower_waits_above(schedule, at);
}

std::string lower_waits_above(Schedule& schedule, StepRef gap) {
  return move_waits(schedule, gap, fmt::format("lower by one each deps above {}", gap.step),
                    [&](std::int32_t position) { return position > gap.step ? position - 1 : position; });
}

std::string set_hasdep(Schedule& schedule, StepRef awaited) {
  if (std::exchange(schedule.step(awaited).publishes, true)) return "";
  return fmt::format(", and give block {} step {} hasdep=\"1\"", awaited.block, awaited.step);
}

std::string swap_steps(Schedule& schedule, StepRef at) {
  std::swap(schedule.step(at), schedule.step({at.rank, at.block, at.step + 1}));
  const std::string clause = fmt::format("exchange the deps {} and {}", at.step, at.step + 1);
  return numbering_from(schedule, at) + move_waits(schedule, at, clause, [&](std::int32_t position) {
           return position == at.step || position == at.step + 1 ? 2 * at.step + 1 - position : position;
         });
}

bool apply_edits(std::span<const Edit> edits, Schedule& schedule, Instructions& done) {
  for (const Edit& edit : edits) {
    const Done lines = std::any_cast<const Change&>(edit.change)(schedule);
    if (!lines) return false;
    for (const std::string_view line : separated(*lines, '\n')) done.emplace_back(line);
  }
  return true;
}

Edit rewrite_step(const Schedule& schedule, StepRef ref, const Step& changed) {
  const Step before = schedule.step(ref);
  Edit edit = at_step(schedule, ref, [=](Schedule& edited, StepRef at) -> Done {
    const Step found = edited.step(at);
    const auto take = [&](auto field) {
      if (changed.*field != before.*field) edited.step(at).*field = changed.*field;
    };
    take(&Step::type);
    take(&Step::src);
    take(&Step::dst);
    take(&Step::count);
    take(&Step::publishes);
    const std::string changes = changes_text(found, edited.step(at));
    return changes.empty() ? Done() : fmt::format("give {} {}", step_text(at), changes);
  });
  if (changed.publishes == before.publishes) edit.steps = {shown_whole(schedule, ref)};
  return edit;
}

// The later step waits itself if it can, or else by a nop.
std::optional<Edit> ScheduleEditor::order(StepRef earlier, StepRef later) const {
  return at_step(schedule_, later, [id = id_of(earlier)](Schedule& edited, StepRef at) -> Done {
    const std::optional<StepRef> target = find_step(edited, id);
    if (!target || target->block == at.block) return std::nullopt;
    const std::string flag = set_hasdep(edited, *target);
    const Wait wait{target->block, target->step};
    const std::string attributes = fmt::format("depid=\"{}\" deps=\"{}\"", wait.block, wait.step);
    Step* const room = room_for(block_at(edited, at), at.step, wait);
    if (room == nullptr) {
      const Step nop = waiting_nop(wait, unused_position(edited.gpus[at.rank.index()]));
      return fmt::format("add a nop with {} before {}{}{}", attributes, step_text(at), flag,
                         insert_step(edited, {at}, nop));
    }
    room->wait = wait;
    at.step = static_cast<std::int32_t>(room - edited.block(at).steps.data());
    return fmt::format("give {} {}{}", step_text(at), attributes, flag);
  });
}

Edit drop_wait(const Schedule& schedule, StepRef ref) {
  if (schedule.step(ref).type == StepType::nop) return remove_step(schedule, ref);
  return at_step(schedule, ref, [](Schedule& edited, StepRef at) {
    const StepRef before{at.rank, at.block, at.step - 1};
    const bool follows_nop = at.step > 0 && edited.step(before).type == StepType::nop;
    edited.step(at).wait = follows_nop ? edited.step(before).wait : std::nullopt;
    if (!follows_nop) return "remove the wait of " + step_text(at);
    return fmt::format("give {} the wait of the nop before it, and remove that nop{}", step_text(at),
                       erase_step(edited, before));
  });
}

Edit remove_step(const Schedule& schedule, StepRef ref) {
  Edit edit = at_step(schedule, ref,
                      [](Schedule& edited, StepRef at) { return "remove " + step_text(at) + erase_step(edited, at); });
  if (schedule.step(ref).type != StepType::nop) edit.steps = {shown_whole(schedule, ref)};
  return edit;
}

Edit swap_with_next(const Schedule& schedule, StepRef ref, Waits waits) {
  Edit edit = at_step(schedule, ref, [=](Schedule& edited, StepRef at) -> Done {
    const StepRef next{at.rank, at.block, at.step + 1};
    if (!edited.has(next)) return std::nullopt;
    const std::string text = fmt::format("swap {} with the next step", step_text(at));
    if (waits == Waits::follow) return text + swap_steps(edited, at);
    std::swap(edited.step(at), edited.step(next));
    return text + numbering_from(edited, at) + ", and change no deps";
  });
  const StepRef next{ref.rank, ref.block, ref.step + 1};
  if (!schedule.has(next)) return edit;
  const Effects one = schedule.step(ref).effects();
  const Effects other = schedule.step(next).effects();
  if ((one.sends && other.sends) || (one.receives && other.receives) ||
      share_a_chunk(schedule.step(ref), schedule.step(next)))
    edit.steps = {shown_whole(schedule, ref), shown_whole(schedule, next)};
  return edit;
}

Edit change_channel(const std::vector<StepRef>& blocks, Channel channel) {
  return {Change([=](Schedule& edited) -> Done {
    std::vector<std::string> names;
    for (const StepRef block : blocks) {
      if (block.block.index() >= edited.gpus[block.rank.index()].blocks.size()) return std::nullopt;
      if (std::exchange(block_at(edited, block).channel, channel) != channel)
        names.push_back(fmt::format("rank {} block {}", block.rank, block.block));
    }
    std::vector<std::string> parts;
    if (!names.empty()) parts.push_back(fmt::format("move {} to channel {}", listed(names), channel));
    if (channel.value >= edited.channels.value_or(channel.value + 1)) {
      edited.channels = channel.value + 1;
      parts.push_back(fmt::format("set nchannels to {}", channel.value + 1));
    }
    return parts.empty() ? Done() : join(parts, ", and ");
  })};
}

Edit drop_idle_peers() {
  return {Change([](Schedule& edited) {
    std::vector<std::string> changes;
    for (Gpu& gpu : edited.gpus) {
      for (Block& block : gpu.blocks) {
        if (!block.uses(&Effects::sends) && std::exchange(block.send_peer, std::nullopt))
          changes.push_back(fmt::format("give rank {} block {} send=\"-1\"", gpu.rank, block.id));
        if (!block.uses(&Effects::receives) && std::exchange(block.receive_peer, std::nullopt))
          changes.push_back(fmt::format("give rank {} block {} recv=\"-1\"", gpu.rank, block.id));
      }
    }
    return changes.empty() ? Done() : join(changes, ", and ");
  })};
}

Edit lower_max_bytes(std::uint64_t max_bytes) {
  return {Change([=](Schedule& edited) {
    edited.max_bytes = max_bytes;
    const bool is_a_range = max_bytes > 0 && max_bytes >= edited.min_bytes.value_or(0);
    return is_a_range ? fmt::format("set maxBytes to {}", max_bytes) : Done();
  })};
}

}  // namespace chunkproof::msccl
