#include "formats/msccl/editing/edits.hpp"

#include <algorithm>
#include <utility>

#include "formats/msccl/editing/edit.hpp"

namespace chunkproof::repair {
namespace {

/// Names a step wherever it stands.
class Bookmark {
 public:
  Bookmark(const msccl::Schedule& schedule, StepRef ref) : rank_(ref.rank), byte_(schedule.step(ref).position.byte) {}

  std::optional<StepRef> in(const msccl::Schedule& schedule) const {
    for (const msccl::Block& block : schedule.gpus[rank_.index()].blocks) {
      const auto found =
          std::ranges::find(block.steps, byte_, [](const msccl::Step& step) { return step.position.byte; });
      if (found != block.steps.end())
        return StepRef{rank_, block.id, static_cast<std::int32_t>(found - block.steps.begin())};
    }
    return std::nullopt;
  }

 private:
  Rank rank_;
  std::uint32_t byte_;
};

/// A new step has no line, and a byte that no other step of its rank has.
SourcePosition unused_position(const msccl::Gpu& gpu) {
  SourcePosition position;
  for (const msccl::Block& block : gpu.blocks) {
    for (const msccl::Step& step : block.steps) position.byte = std::max(position.byte, step.position.byte + 1);
  }
  return position;
}

msccl::Step waiting_nop(msccl::Wait wait, SourcePosition position) {
  return {.dst = {Buffer::output, -1}, .count = 0, .wait = wait, .position = position};
}

msccl::Block& block_at(msccl::Schedule& schedule, StepRef ref) {
  return schedule.gpus[ref.rank.index()].blocks[ref.block.index()];
}

/// The step itself, or one of the nops before it, that can take `wait` without losing what it waits for.
msccl::Step* room_for(msccl::Block& block, std::int32_t position, msccl::Wait wait) {
  for (std::int32_t at = position; at >= 0 && (at == position || block.steps[at].type == StepType::nop); --at) {
    const std::optional<msccl::Wait> own = block.steps[at].wait;
    if (!own || (own->block == wait.block && own->step <= wait.step)) return &block.steps[at];
  }
  return nullptr;
}

class BlockSplit {
 public:
  BlockSplit(msccl::Gpu& gpu, BlockId id, Channel channel) : gpu_(gpu), id_(id), fresh_(unused_position(gpu)) {
    sender_ = {.id = BlockId(gpu.blocks.size()), .send_peer = gpu.blocks[id.index()].send_peer, .channel = channel};
  }

  bool run() && {
    const std::vector<msccl::Step> steps = gpu_.blocks[id_.index()].steps;
    for (std::size_t position = 0; position < steps.size(); ++position) {
      const auto instruction = std::find_if(steps.begin() + static_cast<std::ptrdiff_t>(position), steps.end(),
                                            [](const msccl::Step& step) { return step.type != StepType::nop; });
      instruction != steps.end() && instruction->type == StepType::s ? move(steps[position]) : keep(steps[position]);
    }
    if (kept_.empty() || sender_.steps.empty()) return false;
    gpu_.blocks[id_.index()].steps = std::move(kept_);
    gpu_.blocks[id_.index()].send_peer.reset();
    gpu_.blocks.push_back(std::move(sender_));
    redirect_waits(steps);
    for (const auto& [send, awaited] : new_waits_) {
      gpu_.blocks.back().steps[send].wait = msccl::Wait{id_, awaited};
      gpu_.blocks[id_.index()].steps[static_cast<std::size_t>(awaited)].publishes = true;
    }
    return true;
  }

 private:
  SourcePosition next_position() { return {0, fresh_.byte++}; }

  void add_to_sender(const msccl::Step& step) {
    const auto last_kept = static_cast<std::int32_t>(kept_.size()) - 1;
    if (last_kept >= 0 && (new_waits_.empty() || new_waits_.back().second != last_kept)) {
      new_waits_.emplace_back(sender_.steps.size(), last_kept);
      if (step.wait) sender_.steps.push_back(waiting_nop({}, next_position()));
    }
    sender_.steps.push_back(step);
  }

  void move(const msccl::Step& step) {
    add_to_sender(step);
    new_places_.push_back({sender_.id, static_cast<std::int32_t>(sender_.steps.size()) - 1});
  }

  void keep(msccl::Step step) {
    new_places_.push_back({id_, static_cast<std::int32_t>(kept_.size())});
    if (!step.effects().sends) return kept_.push_back(step);
    if (step.type == StepType::rrs)
      step.dst = {Buffer::scratch, std::exchange(gpu_.scratch_chunks, gpu_.scratch_chunks + step.count)};
    step.type = step.type == StepType::rcs ? StepType::r : StepType::rrc;
    kept_.push_back(step);
    add_to_sender(
        {.type = StepType::s, .src = step.dst, .dst = step.dst, .count = step.count, .position = next_position()});
  }

  void redirect_waits(const std::vector<msccl::Step>& before) {
    for (msccl::Block& block : gpu_.blocks) {
      for (msccl::Step& step : block.steps) {
        if (!step.wait || step.wait->block != id_) continue;
        auto end = static_cast<std::size_t>(std::max(0, step.wait->step));
        while (end < before.size() && !before[end].publishes) ++end;
        if (end < before.size()) step.wait = new_places_[end];
      }
    }
  }

  msccl::Gpu& gpu_;
  BlockId id_;
  SourcePosition fresh_;
  msccl::Block sender_;
  std::vector<msccl::Step> kept_;
  /// For each step of the block as it was.
  std::vector<msccl::Wait> new_places_;
  /// A position in the new block, and the kept step that it waits for.
  std::vector<std::pair<std::size_t, std::int32_t>> new_waits_;
};

std::string changes_text(const msccl::Step& before, const msccl::Step& after) {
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
Edit at_step(const msccl::Schedule& schedule, StepRef ref, const std::string& what,
             std::function<bool(msccl::Schedule&, StepRef)> change) {
  return {fmt::format("{} {}", step_text(ref), what),
          [mark = Bookmark(schedule, ref), change = std::move(change)](msccl::Schedule& edited) {
            const std::optional<StepRef> found = mark.in(edited);
            return found && change(edited, *found);
          }};
}

}  // namespace

Edit rewrite_step(const msccl::Schedule& schedule, StepRef ref, const msccl::Step& changed) {
  const msccl::Step before = schedule.step(ref);
  return at_step(schedule, ref, "gets " + changes_text(before, changed),
                 [before, changed](msccl::Schedule& edited, StepRef at) {
                   const auto take = [&](auto field) {
                     if (changed.*field != before.*field) edited.step(at).*field = changed.*field;
                   };
                   take(&msccl::Step::type);
                   take(&msccl::Step::src);
                   take(&msccl::Step::dst);
                   take(&msccl::Step::count);
                   take(&msccl::Step::publishes);
                   return true;
                 });
}

Edit add_wait(const msccl::Schedule& schedule, StepRef waiter, StepRef awaited) {
  return at_step(schedule, waiter, fmt::format("waits for block {} step {}", awaited.block, awaited.step),
                 [mark = Bookmark(schedule, awaited)](msccl::Schedule& edited, StepRef at) {
                   const std::optional<StepRef> target = mark.in(edited);
                   if (!target || target->block == at.block) return false;
                   edited.step(*target).publishes = true;
                   const msccl::Wait wait{target->block, target->step};
                   if (msccl::Step* room = room_for(block_at(edited, at), at.step, wait)) {
                     room->wait = wait;
                   } else {
                     insert_step(edited, at, waiting_nop(wait, unused_position(edited.gpus[at.rank.index()])));
                   }
                   return true;
                 });
}

Edit drop_wait(const msccl::Schedule& schedule, StepRef ref) {
  const msccl::Step& step = schedule.step(ref);
  const char* const what = step.type == StepType::nop ? "is removed"
                           : step.wait                ? "loses its wait"
                                                      : "takes over the wait of the nop before it";
  return at_step(schedule, ref, what, [](msccl::Schedule& edited, StepRef at) {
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

Edit swap_with_next(const msccl::Schedule& schedule, StepRef ref) {
  return at_step(schedule, ref, "changes places with the next", [](msccl::Schedule& edited, StepRef at) {
    if (!edited.has({at.rank, at.block, at.step + 1})) return false;
    swap_steps(edited, at);
    return true;
  });
}

Edit change_channel(const std::vector<StepRef>& blocks, Channel channel) {
  const std::string others =
      blocks.size() > 1 ? ", with " + counted(blocks.size() - 1, "block") + " connected to it" : "";
  return {fmt::format("rank {} block {} moves to channel {}{}", blocks[0].rank, blocks[0].block, channel, others),
          [=](msccl::Schedule& edited) {
            for (const StepRef block : blocks) {
              if (block.block.index() >= edited.gpus[block.rank.index()].blocks.size()) return false;
              block_at(edited, block).channel = channel;
            }
            if (edited.channels) edited.channels = std::max(*edited.channels, channel.value + 1);
            return true;
          }};
}

Edit split_off_sends(StepRef block, Channel channel) {
  return {
      fmt::format("the sends of rank {} block {} move to a new block on channel {}", block.rank, block.block, channel),
      [=](msccl::Schedule& edited) {
        msccl::Gpu& gpu = edited.gpus[block.rank.index()];
        return block.block.index() < gpu.blocks.size() && BlockSplit(gpu, block.block, channel).run();
      }};
}

Edit lower_max_bytes(std::uint64_t max_bytes) {
  return {fmt::format("maxBytes becomes {}", max_bytes), [=](msccl::Schedule& edited) {
            edited.max_bytes = max_bytes;
            return max_bytes > 0 && max_bytes >= edited.min_bytes.value_or(0);
          }};
}

}  // namespace chunkproof::repair
