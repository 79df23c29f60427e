#include "formats/msccl/editing/edits.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof::msccl {
namespace {

/// What an Edit holds. False if it does not apply.
using Change = std::function<bool(Schedule&)>;

std::optional<StepRef> find_step(const Schedule& schedule, StepId id) {
  for (const Block& block : schedule.gpus[id.rank.index()].blocks) {
    const auto found = std::ranges::find(block.steps, id.serial, [](const Step& step) { return step.position.byte; });
    if (found != block.steps.end())
      return StepRef{id.rank, block.id, static_cast<std::int32_t>(found - block.steps.begin())};
  }
  return std::nullopt;
}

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

/// A new step has no line, and a byte that no other step of its rank has.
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

/// The step itself, or one of the nops before it, that can take `wait` without losing what it waits for.
Step* room_for(Block& block, std::int32_t position, Wait wait) {
  for (std::int32_t at = position; at >= 0 && (at == position || block.steps[at].type == StepType::nop); --at) {
    const std::optional<Wait> own = block.steps[at].wait;
    if (!own || (own->block == wait.block && own->step <= wait.step)) return &block.steps[at];
  }
  return nullptr;
}

class BlockSplit {
 public:
  BlockSplit(Gpu& gpu, BlockId id, Channel channel) : gpu_(gpu), id_(id), fresh_(unused_position(gpu)) {
    sender_ = {.id = BlockId(gpu.blocks.size()), .send_peer = gpu.blocks[id.index()].send_peer, .channel = channel};
  }

  bool run() && {
    const std::vector<Step> steps = gpu_.blocks[id_.index()].steps;
    for (std::size_t position = 0; position < steps.size(); ++position) {
      const auto instruction = std::find_if(steps.begin() + static_cast<std::ptrdiff_t>(position), steps.end(),
                                            [](const Step& step) { return step.type != StepType::nop; });
      instruction != steps.end() && instruction->type == StepType::s ? move(steps[position]) : keep(steps[position]);
    }
    if (kept_.empty() || sender_.steps.empty()) return false;
    gpu_.blocks[id_.index()].steps = std::move(kept_);
    gpu_.blocks[id_.index()].send_peer.reset();
    gpu_.blocks.push_back(std::move(sender_));
    redirect_waits(steps);
    for (const auto& [send, awaited] : new_waits_) {
      gpu_.blocks.back().steps[send].wait = Wait{id_, awaited};
      gpu_.blocks[id_.index()].steps[static_cast<std::size_t>(awaited)].publishes = true;
    }
    return true;
  }

 private:
  SourcePosition next_position() { return {0, fresh_.byte++}; }

  void add_to_sender(const Step& step) {
    const auto last_kept = static_cast<std::int32_t>(kept_.size()) - 1;
    if (last_kept >= 0 && (new_waits_.empty() || new_waits_.back().second != last_kept)) {
      new_waits_.emplace_back(sender_.steps.size(), last_kept);
      if (step.wait) sender_.steps.push_back(waiting_nop({}, next_position()));
    }
    sender_.steps.push_back(step);
  }

  void move(const Step& step) {
    add_to_sender(step);
    new_places_.push_back({sender_.id, static_cast<std::int32_t>(sender_.steps.size()) - 1});
  }

  void keep(Step step) {
    new_places_.push_back({id_, static_cast<std::int32_t>(kept_.size())});
    if (!step.effects().sends) return kept_.push_back(step);
    if (step.type == StepType::rrs)
      step.dst = {Buffer::scratch, std::exchange(gpu_.scratch_chunks, gpu_.scratch_chunks + step.count)};
    step.type = step.type == StepType::rcs ? StepType::r : StepType::rrc;
    kept_.push_back(step);
    add_to_sender(
        {.type = StepType::s, .src = step.dst, .dst = step.dst, .count = step.count, .position = next_position()});
  }

  void redirect_waits(const std::vector<Step>& before) {
    for (Block& block : gpu_.blocks) {
      for (Step& step : block.steps) {
        if (!step.wait || step.wait->block != id_) continue;
        auto end = static_cast<std::size_t>(std::max(0, step.wait->step));
        while (end < before.size() && !before[end].publishes) ++end;
        if (end < before.size()) step.wait = new_places_[end];
      }
    }
  }

  Gpu& gpu_;
  BlockId id_;
  SourcePosition fresh_;
  Block sender_;
  std::vector<Step> kept_;
  /// For each step of the block as it was.
  std::vector<Wait> new_places_;
  /// A position in the new block, and the kept step that it waits for.
  std::vector<std::pair<std::size_t, std::int32_t>> new_waits_;
};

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
  return join(changes, "; ");
}

/// An edit of one step.
Edit at_step(const Schedule& schedule, StepRef ref, const std::string& what,
             std::function<bool(Schedule&, StepRef)> change) {
  Change wherever = [id = ScheduleEditor(schedule).id_of(ref), change = std::move(change)](Schedule& edited) {
    const std::optional<StepRef> found = find_step(edited, id);
    return found && change(edited, *found);
  };
  return {fmt::format("{} {}", step_text(ref), what), std::move(wherever)};
}

}  // namespace

void insert_step(Schedule& schedule, StepRef at, const Step& step) {
  std::vector<Step>& steps = block_at(schedule, at).steps;
  steps.insert(steps.begin() + at.step, step);
  move_waits(schedule, at, [&](std::int32_t position) { return position >= at.step ? position + 1 : position; });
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
  return at_step(schedule, ref, "gets " + changes_text(before, changed), [=](Schedule& edited, StepRef at) {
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
}

// The later step waits itself if it can, or else by a nop.
Edit ScheduleEditor::order(StepRef earlier, StepRef later) const {
  const std::string what = fmt::format("waits for block {} step {}", earlier.block, earlier.step);
  return at_step(schedule_, later, what, [id = id_of(earlier)](Schedule& edited, StepRef at) {
    const std::optional<StepRef> target = find_step(edited, id);
    if (!target || target->block == at.block) return false;
    edited.step(*target).publishes = true;
    const Wait wait{target->block, target->step};
    if (Step* room = room_for(block_at(edited, at), at.step, wait)) {
      room->wait = wait;
    } else {
      insert_step(edited, at, waiting_nop(wait, unused_position(edited.gpus[at.rank.index()])));
    }
    return true;
  });
}

Edit drop_wait(const Schedule& schedule, StepRef ref) {
  const Step& step = schedule.step(ref);
  const char* const what = step.type == StepType::nop ? "is removed"
                           : step.wait                ? "loses its wait"
                                                      : "takes over the wait of the nop before it";
  return at_step(schedule, ref, what, [](Schedule& edited, StepRef at) {
    if (edited.step(at).type != StepType::nop) {
      const StepRef before{at.rank, at.block, at.step - 1};
      const bool follows_nop = at.step > 0 && edited.step(before).type == StepType::nop;
      edited.step(at).wait = follows_nop ? edited.step(before).wait : std::nullopt;
      if (!follows_nop) return true;
      at = before;
    }
    erase_step(edited, at);
    return true;
  });
}

Edit swap_with_next(const Schedule& schedule, StepRef ref) {
  return at_step(schedule, ref, "changes places with the next", [](Schedule& edited, StepRef at) {
    if (!edited.has({at.rank, at.block, at.step + 1})) return false;
    swap_steps(edited, at);
    return true;
  });
}

Edit change_channel(const std::vector<StepRef>& blocks, Channel channel) {
  const std::string others =
      blocks.size() > 1 ? ", with " + counted(blocks.size() - 1, "block") + " connected to it" : "";
  return {fmt::format("rank {} block {} moves to channel {}{}", blocks[0].rank, blocks[0].block, channel, others),
          Change([=](Schedule& edited) {
            for (const StepRef block : blocks) {
              if (block.block.index() >= edited.gpus[block.rank.index()].blocks.size()) return false;
              block_at(edited, block).channel = channel;
            }
            if (edited.channels) edited.channels = std::max(*edited.channels, channel.value + 1);
            return true;
          })};
}

Edit split_off_sends(StepRef block, Channel channel) {
  return {
      fmt::format("the sends of rank {} block {} move to a new block on channel {}", block.rank, block.block, channel),
      Change([=](Schedule& edited) {
        Gpu& gpu = edited.gpus[block.rank.index()];
        return block.block.index() < gpu.blocks.size() && BlockSplit(gpu, block.block, channel).run();
      })};
}

Edit lower_max_bytes(std::uint64_t max_bytes) {
  return {fmt::format("maxBytes becomes {}", max_bytes), Change([=](Schedule& edited) {
            edited.max_bytes = max_bytes;
            return max_bytes > 0 && max_bytes >= edited.min_bytes.value_or(0);
          })};
}

}  // namespace chunkproof::msccl
