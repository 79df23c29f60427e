// Edits that add steps.
#include <algorithm>
#include <utility>

#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {
namespace {

std::string addition_text(const Schedule& schedule, const Insertion& place, const Step& step,
                          std::optional<StepRef> awaited) {
  const StepRef at = place.at;
  Schedule after{.gpus = {schedule.gpus[at.rank.index()]}};
  insert_step(after, {{Rank(0), at.block, at.step}, place.renumbering}, step);
  std::vector<std::string> fields;
  if (step.effects().reads_src) fields.push_back("src " + operand_text(step.src));
  if (step.effects().writes_dst) fields.push_back("dst " + operand_text(step.dst));
  if (step.count > 1) fields.push_back(fmt::format("cnt {}", step.count));
  if (awaited) fields.push_back(fmt::format("a wait for block {} step {}", awaited->block, awaited->step));
  std::string text =
      fmt::format("add the missing {} as {}, with {}", step_type_names[step.type], step_text(at), listed(fields));
  if (awaited && !schedule.step(*awaited).publishes) text += ", which needs hasdep 1";
  if (after.step({Rank(0), at.block, at.step}).publishes)
    text += fmt::format("; the waits for step {} mean the new one, which needs hasdep 1", at.step);
  return place.renumbering == Renumbering::none ? text + "; change no deps" : text;
}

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
  Change change = [=](Schedule& edited) {
    const StepRef end{place.at.rank, place.at.block, static_cast<std::int32_t>(edited.block(place.at).steps.size())};
    const std::optional<StepRef> at = next ? find_step(edited, *next) : end;
    const std::optional<StepRef> publisher = target ? find_step(edited, *target) : std::nullopt;
    if (!at || publisher.has_value() != target.has_value()) return false;
    Step added = step;
    added.position = unused_position(edited.gpus[at->rank.index()]);
    if (publisher) {
      edited.step(*publisher).publishes = true;
      added.wait = Wait{publisher->block, publisher->step};
    }
    insert_step(edited, {*at, place.renumbering}, added);
    return true;
  };
  return {
      addition_text(schedule, place, step, awaited), std::move(change), {beside(schedule, place.at)}, {place.at.rank}};
}

Edit lower_waits(StepRef gap) {
  return {fmt::format("lower by one each deps above {} that names rank {} block {}", gap.step, gap.rank, gap.block),
          Change([=](Schedule& edited) {
            for (Block& block : edited.gpus[gap.rank.index()].blocks) {
              for (Step& step : block.steps) {
                if (step.wait && step.wait->block == gap.block && step.wait->step > gap.step) --step.wait->step;
              }
            }
            return true;
          })};
}

Edit together(std::vector<Edit> edits) {
  Edit all;
  std::vector<std::string> texts;
  for (Edit& edit : edits) {
    texts.push_back(std::move(edit.text));
    std::ranges::move(edit.steps, std::back_inserter(all.steps));
    std::ranges::copy(edit.completed_ranks, std::back_inserter(all.completed_ranks));
  }
  all.text = join(texts, "\n");
  all.change = Change([parts = std::move(edits)](Schedule& edited) { return apply_edits(parts, edited); });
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
