// Edits that add steps.
#include <algorithm>
#include <utility>

#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {
namespace {

/// The step that a new one follows, or else the one that it precedes, or else its empty block.
ShownStep beside(const Schedule& schedule, StepRef at) {
  const StepRef neighbour{at.rank, at.block, std::max(0, at.step - 1)};
  if (!schedule.has(neighbour))
    return {
        .ref = at, .line = schedule.block(at).position.line, .type = "tb", .text = "is missing: the block is empty"};
  ShownStep step = shown_whole(schedule, neighbour);
  step.text += at.step > 0 ? "; a step is missing after it" : "; a step is missing before it";
  return step;
}

}  // namespace

Edit add_step(const Schedule& schedule, const Insertion& place, const Step& step, std::optional<StepRef> awaited) {
  const ScheduleEditor editor(schedule);
  const std::optional<StepId> next = schedule.has(place.at) ? std::optional(editor.id_of(place.at)) : std::nullopt;
  const std::optional<StepId> target = awaited ? std::optional(editor.id_of(*awaited)) : std::nullopt;
  Change change = [=](Schedule& edited) -> Done {
    const StepRef end{place.at.rank, place.at.block, static_cast<std::int32_t>(edited.block(place.at).steps.size())};
    const std::optional<StepRef> at = next ? find_step(edited, *next) : end;
    const std::optional<StepRef> publisher = target ? find_step(edited, *target) : std::nullopt;
    if (!at || publisher.has_value() != target.has_value()) return std::nullopt;
    Step added = step;
    added.position = unused_position(edited.gpus[at->rank.index()]);
    std::vector<std::string> fields;
    if (step.lanes() > 0) fields = {"src " + operand_text(step.src), "dst " + operand_text(step.dst)};
    if (step.count != 1) fields.push_back(fmt::format("cnt {}", step.count));
    std::string rest;
    if (publisher) {
      added.wait = Wait{publisher->block, publisher->step};
      fields.push_back(fmt::format("depid=\"{}\" deps=\"{}\"", publisher->block, publisher->step));
      rest = set_hasdep(edited, *publisher);
    }
    rest += insert_step(edited, {*at, place.renumbering}, added);
    if (edited.step(*at).publishes) fields.emplace_back("hasdep 1");
    if (place.renumbering == Renumbering::none) rest += ", and change no deps";
    return fmt::format("add the missing {} as {}, with {}{}", step_type_names[step.type], step_text(*at),
                       listed(fields), rest);
  };
  return {std::move(change), {beside(schedule, place.at)}, {place.at.rank}};
}

Edit lower_waits(StepRef gap) {
  return {Change([=](Schedule& edited) {
    if (lower_waits_above(edited, gap).empty()) return Done();
    return Done(
        fmt::format("lower by one each deps above {} that names rank {} block {}", gap.step, gap.rank, gap.block));
  })};
}

Edit together(std::vector<Edit> edits) {
  Edit all;
  for (Edit& edit : edits) {
    std::ranges::move(edit.steps, std::back_inserter(all.steps));
    std::ranges::copy(edit.completed_ranks, std::back_inserter(all.completed_ranks));
  }
  all.change = Change([parts = std::move(edits)](Schedule& edited) {
    Instructions done;
    return apply_edits(parts, edited, done) ? join(done, "\n") : Done();
  });
  return all;
}

// A send without a receive gets one at the end of the block, into new scratch. A receive without a send gets one that
// never runs, since it waits in a cycle.
std::unique_ptr<Program> ScheduleEditor::with_stand_ins() const {
  Schedule schedule = schedule_;
  const Outline own = outline();
  const auto block_for = [&](Rank rank, std::optional<Rank> Block::* end, Rank peer, Channel channel) -> Block& {
    std::vector<Block>& blocks = schedule.gpus[rank.index()].blocks;
    const auto found = std::ranges::find_if(
        blocks, [&](const Block& block) { return block.*end == peer && block.channel == channel; });
    if (found != blocks.end()) return *found;
    blocks.push_back({.id = BlockId(blocks.size()), .channel = channel});
    blocks.back().*end = peer;
    return blocks.back();
  };
  for (const Outline::Entry& entry : own.steps) {
    const Block& block = schedule_.block(entry.ref);
    const Step& step = schedule_.step(entry.ref);
    if (!step.effects().sends || entry.receiver) continue;
    std::int32_t& scratch = schedule.gpus[block.send_peer->index()].scratch_chunks;
    if (scratch > std::numeric_limits<std::int32_t>::max() - step.count) return nullptr;
    const Operand fresh{Buffer::scratch, std::exchange(scratch, scratch + step.count)};
    block_for(*block.send_peer, &Block::receive_peer, entry.ref.rank, block.channel)
        .steps.push_back({.type = StepType::r, .src = fresh, .dst = fresh, .count = step.count});
  }
  for (const Outline::Entry& entry : own.steps) {
    const Block& block = schedule_.block(entry.ref);
    const Step& step = schedule_.step(entry.ref);
    if (!step.effects().receives || entry.sender) continue;
    Gpu& gpu = schedule.gpus[block.receive_peer->index()];
    gpu.scratch_chunks = std::max(gpu.scratch_chunks, step.count);
    Block& sender = block_for(gpu.rank, &Block::send_peer, entry.ref.rank, block.channel);
    const BlockId holder(gpu.blocks.size());
    const Wait send{sender.id, static_cast<std::int32_t>(sender.steps.size())};
    const Operand first{Buffer::scratch, 0};
    sender.steps.push_back({StepType::s, true, first, first, step.count, Wait{holder}});
    gpu.blocks.push_back({.id = holder, .steps = {{StepType::cpy, true, first, first, 1, send}}});
  }
  return std::make_unique<ScheduleProgram>(std::move(schedule));
}

}  // namespace chunkproof::msccl
