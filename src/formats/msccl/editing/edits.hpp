// Changes to a schedule. Each keeps every wait on the step that it meant.
#pragma once

#include "formats/msccl/editing/editor.hpp"

namespace chunkproof::msccl {

inline Block& block_at(Schedule& schedule, StepRef ref) {
  return schedule.gpus[ref.rank.index()].blocks[ref.block.index()];
}

/// Puts `step` before the one now at `at`.
void insert_step(Schedule& schedule, StepRef at, const Step& step);
/// Waits for the erased step pass to the one that follows it.
void erase_step(Schedule& schedule, StepRef at);
/// Exchanges the step at `at` with the next.
void swap_steps(Schedule& schedule, StepRef at);

/// False if one of them does not apply.
bool apply_edits(std::span<const Edit> edits, Schedule& schedule);

/// Gives a step the type, operands, count and hasdep of `changed`.
Edit rewrite_step(const Schedule& schedule, StepRef ref, const Step& changed);

/// The wait of a nop directly before the step moves into it, as the loaders need. A nop itself is removed.
Edit drop_wait(const Schedule& schedule, StepRef ref);

Edit swap_with_next(const Schedule& schedule, StepRef ref);
Edit change_channel(const std::vector<StepRef>& blocks, Channel channel);

/// Moves a block's sends to a new block on `channel`, unfusing them where needed. Each still follows all that came
/// before it, but later steps no longer follow the sends.
Edit split_off_sends(StepRef block, Channel channel);

Edit lower_max_bytes(std::uint64_t max_bytes);

/// The types that move data.
constexpr std::array<StepType, 8> moving_types{StepType::s,   StepType::r,    StepType::rcs, StepType::rrs,
                                               StepType::rrc, StepType::rrcs, StepType::cpy, StepType::re};
/// The step with each other one.
std::vector<Step> with_other_types(const Step& step);
/// The step with one operand that it uses moved by a chunk or by its count, or to another buffer.
std::vector<Step> with_nearby_operands(const Gpu& gpu, const Step& step);

}  // namespace chunkproof::msccl
