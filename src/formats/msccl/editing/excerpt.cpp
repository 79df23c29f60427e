// What is left of a schedule when some steps, messages and waits are taken out.

#include "formats/msccl/editing/editor.hpp"

namespace chunkproof::msccl {
namespace {

/// What a step still does once it has lost a message. False if that is nothing.
bool weaken(Step& step, bool receives, bool sends, std::int32_t& scratch_chunks) {
  const Effects had = step.effects();
  if (receives == had.receives && sends == had.sends) return true;
  if (sends) {
    // It forwarded what it no longer gets, and only the input is sure to be defined.
    if (!had.reads_src) step.src = {Buffer::input, 0};
    step.type = StepType::s;
  } else if (receives && had.writes_dst) {
    step.type = had.reads_src ? StepType::rrc : StepType::r;
  } else if (receives) {
    step.type = StepType::r;
    step.dst = {Buffer::scratch, scratch_chunks};
    scratch_chunks += step.count;
  } else {
    step.type = StepType::cpy;
    return had.reads_src && had.writes_dst && step.src != step.dst;
  }
  return true;
}

/// Cuts one rank.
class GpuCutter {
 public:
  GpuCutter(const Outline& outline, const Selection& selection, const Gpu& gpu, StepNumber first)
      : outline_(outline), selection_(selection), original_(gpu), first_(first) {
    cut_ = {gpu.rank, gpu.input_chunks, gpu.output_chunks, gpu.scratch_chunks, {}, gpu.position};
    for (const Block& block : gpu.blocks) {
      for (const Step& step : block.steps) add_step(step);
    }
    for (StepNumber step = first_; step < end(); ++step.value) aim_wait(step);
    for (StepNumber step = end(); step > first_;) drop_idle_nop(StepNumber(--step.value));
  }

  StepNumber end() const { return StepNumber(first_.index() + remains_.size()); }

  Gpu finish(Excerpt& excerpt) && {
    StepNumber next = first_;
    for (const Block& block : original_.blocks) add_block(block, next);
    for (StepNumber step = first_; step < end(); ++step.value) {
      if (!at(step).step) continue;
      write_wait(step);
      const Remains& remains = at(step);
      cut_.blocks[remains.block].steps.push_back(*remains.step);
      excerpt.origins.emplace(StepRef{cut_.rank, remains.place.block, remains.place.step}, step);
    }
    for (Block& block : cut_.blocks) {
      if (keeps_peers_.contains(block.id)) continue;
      if (!block.uses(&Effects::sends)) block.send_peer.reset();
      if (!block.uses(&Effects::receives)) block.receive_peer.reset();
    }
    return std::move(cut_);
  }

 private:
  struct Remains {
    std::optional<Step> step;
    Maybe<StepNumber> awaited;
    /// Its name in the excerpt, and which of the rank's blocks that is.
    Wait place;
    std::size_t block = 0;
  };

  Remains& at(StepNumber step) { return remains_[step.index() - first_.index()]; }

  bool passes(StepNumber sender, StepNumber receiver) const {
    const Selection::Parts& from = selection_[sender];
    const Selection::Parts& to = selection_[receiver];
    return from.is_pinned || to.is_pinned || (from.step && to.step && to.message);
  }

  void add_step(Step step) {
    const StepNumber index = end();
    const Outline::Entry& entry = outline_[index];
    const bool is_kept = selection_[index].step;
    const bool receives = entry.sender ? passes(*entry.sender, index) : is_kept && step.effects().receives;
    const bool sends = entry.receiver ? passes(index, *entry.receiver) : is_kept && step.effects().sends;
    Remains& remains = remains_.emplace_back();
    if (!(is_kept || receives || sends) || !weaken(step, receives, sends, cut_.scratch_chunks)) return;
    if (selection_.drops_flags) step.publishes = false;
    if (!selection_[index].wait) step.wait.reset();
    remains.step = step;
  }

  void aim_wait(StepNumber waiter) {
    std::optional<Step>& step = at(waiter).step;
    Maybe<StepNumber> awaited = outline_[waiter].awaited;
    if (!step || !step->wait || !awaited) return;
    // The loaders do not count a nop, so none inherits a wait.
    const auto can_end_wait = [&](StepNumber other) {
      return at(other).step && (other == outline_[waiter].awaited || at(other).step->type != StepType::nop);
    };
    while (awaited && !can_end_wait(*awaited)) awaited = outline_[*awaited].previous;
    at(waiter).awaited = awaited;
    if (awaited) {
      at(*awaited).step->publishes = true;
    } else {
      step->wait.reset();
    }
  }

  /// The loaders want a nop to wait, and to be followed by a step that waits too.
  void drop_idle_nop(StepNumber index) {
    Remains& nop = at(index);
    if (!nop.step || nop.step->type != StepType::nop || nop.step->publishes || selection_[index].is_pinned) return;
    if (!outline_[index].wait) return;
    StepNumber next(index.value + 1);
    const auto is_in_block = [&] { return next < end() && outline_[next].previous; };
    // Where the file itself breaks that rule, the breach may be the finding.
    const bool was_in_breach = !is_in_block() || (at(next).step && !outline_[next].wait);
    if (nop.step->wait && was_in_breach) return;
    while (is_in_block() && !at(next).step) ++next.value;
    if (nop.step->wait && is_in_block()) {
      if (at(next).step->wait || !nop.awaited) return;
      at(next).step->wait = nop.step->wait;
      at(next).awaited = nop.awaited;
    }
    nop.step.reset();
  }

  void add_block(const Block& block, StepNumber& next) {
    const BlockId id = selection_.drops_blocks ? BlockId(cut_.blocks.size()) : block.id;
    std::int32_t size = 0;
    for (std::size_t left = block.steps.size(); left > 0; --left, ++next.value) {
      if (!at(next).step) continue;
      at(next).place = {id, size++};
      at(next).block = cut_.blocks.size();
    }
    const bool is_pinned = selection_.pinned_blocks.contains({cut_.rank, block.id});
    if (size == 0 && selection_.drops_blocks && !is_pinned) return;
    if (is_pinned) keeps_peers_.insert(id);
    new_ids_.emplace(block.id, id);
    cut_.blocks.push_back({id, block.send_peer, block.receive_peer, block.channel, {}, block.position});
  }

  /// A wait that never ends goes on naming what it named, as far as that is left.
  void write_wait(StepNumber waiter) {
    std::optional<Wait>& wait = at(waiter).step->wait;
    if (!wait) return;
    const Maybe<StepNumber> named =
        at(waiter).awaited ? at(waiter).awaited : outline_.find({cut_.rank, wait->block, wait->step});
    if (named && *named >= first_ && *named < end() && at(*named).step && wait->step >= -1) {
      wait = at(*named).place;
    } else if (const auto block = new_ids_.find(wait->block); block != new_ids_.end()) {
      wait->block = block->second;
    }
  }

  const Outline& outline_;
  const Selection& selection_;
  const Gpu& original_;
  StepNumber first_;
  std::vector<Remains> remains_;
  Gpu cut_;
  std::map<BlockId, BlockId> new_ids_;
  std::set<BlockId> keeps_peers_;
};

void drop_idle_ranks(Schedule& schedule, Excerpt& excerpt, Rank from) {
  std::set<Rank> used;
  for (const Gpu& gpu : schedule.gpus) {
    if (gpu.rank < from || !gpu.blocks.empty()) used.insert(gpu.rank);
    for (const Block& block : gpu.blocks) {
      used.insert({block.send_peer.value_or(gpu.rank), block.receive_peer.value_or(gpu.rank)});
    }
  }
  const auto renumbered = [&](Rank rank) { return Rank(std::distance(used.begin(), used.find(rank))); };
  std::erase_if(schedule.gpus, [&](const Gpu& gpu) { return !used.contains(gpu.rank); });
  for (Gpu& gpu : schedule.gpus) {
    gpu.rank = renumbered(gpu.rank);
    for (Block& block : gpu.blocks) {
      if (block.send_peer) block.send_peer = renumbered(*block.send_peer);
      if (block.receive_peer) block.receive_peer = renumbered(*block.receive_peer);
    }
  }
  schedule.ranks = static_cast<std::int32_t>(schedule.gpus.size());
  std::map<StepRef, StepNumber> origins;
  for (const auto& [ref, origin] : excerpt.origins)
    origins.emplace(StepRef{renumbered(ref.rank), ref.block, ref.step}, origin);
  excerpt.origins = std::move(origins);
}

}  // namespace

Excerpt ScheduleEditor::excerpt(const Outline& outline, const Selection& selection) const {
  Excerpt excerpt;
  Schedule schedule = schedule_;
  schedule.oddities.clear();
  for (Gpu& gpu : schedule.gpus) gpu.highest_step_label = 0;
  if (selection.placement) schedule.in_place = selection.placement == Placement::in_place;
  StepNumber next(0);
  for (Gpu& gpu : schedule.gpus) {
    GpuCutter cutter(outline, selection, gpu, next);
    next = cutter.end();
    gpu = std::move(cutter).finish(excerpt);
  }
  if (selection.drops_ranks_from) drop_idle_ranks(schedule, excerpt, *selection.drops_ranks_from);
  excerpt.program = std::make_unique<ScheduleProgram>(std::move(schedule));
  return excerpt;
}

}  // namespace chunkproof::msccl
