// Changes to a schedule. Each keeps every wait on the step that it meant.
#pragma once

#include "formats/msccl/editing/editor.hpp"

namespace chunkproof::msccl {

inline Block& block_at(Schedule& schedule, StepRef ref) {
  return schedule.gpus[ref.rank.index()].blocks[ref.block.index()];
}

/// Which of the waits for the steps from a new one on go up by one. Those that do not may have been meant for it, or
/// may have counted it all along.
enum class Renumbering : std::uint8_t { all, later, none };

/// Before the step now at `at`, or at the end of its block.
struct Insertion {
  StepRef at;
  Renumbering renumbering = Renumbering::all;

  std::int64_t renumbered(std::int32_t awaited) const {
    const bool moves =
        renumbering == Renumbering::all ? awaited >= at.step : renumbering == Renumbering::later && awaited > at.step;
    return std::int64_t{awaited} + (moves ? 1 : 0);
  }
};

// These return the clauses that tell a reader what else to change.

/// The new step publishes if a wait then names it.
std::string insert_step(Schedule& schedule, const Insertion& place, const Step& step);
/// Waits for the erased step pass to the one that follows it.
std::string erase_step(Schedule& schedule, StepRef at);
std::string lower_waits_above(Schedule& schedule, StepRef gap);
/// Exchanges the step at `at` with the next.
std::string swap_steps(Schedule& schedule, StepRef at);
std::string set_hasdep(Schedule& schedule, StepRef awaited);

/// What an Edit holds. It says what it has done, with an instruction on each line, or nothing if it does not apply.
using Done = std::optional<std::string>;
using Change = std::function<Done(Schedule&)>;

std::optional<StepRef> find_step(const Schedule& schedule, StepId id);
/// A new step has no line, and a byte that no other step of its rank has.
SourcePosition unused_position(const Gpu& gpu);
Step waiting_nop(Wait wait, SourcePosition position);

/// False if one of them does not apply.
bool apply_edits(std::span<const Edit> edits, Schedule& schedule, Instructions& done);
inline bool apply_edits(std::span<const Edit> edits, Schedule& schedule) {
  Instructions unused;
  return apply_edits(edits, schedule, unused);
}

/// Gives a step the type, operands, count and hasdep of `changed`.
Edit rewrite_step(const Schedule& schedule, StepRef ref, const Step& changed);

/// The wait of a nop directly before the step moves into it, as the loaders need. A nop itself is removed.
Edit drop_wait(const Schedule& schedule, StepRef ref);

/// Whether waits follow the steps that they name, or keep their numbers.
enum class Waits : std::uint8_t { follow, stay };
Edit swap_with_next(const Schedule& schedule, StepRef ref, Waits waits = Waits::follow);

/// The new step waits for `awaited`, which is in another block of its rank.
Edit add_step(const Schedule& schedule, const Insertion& place, const Step& step, std::optional<StepRef> awaited);
Edit remove_step(const Schedule& schedule, StepRef ref);
/// Lowers by one each wait for a position after `gap`.
Edit lower_waits(StepRef gap);
/// All of them as one, since none helps alone.
Edit together(std::vector<Edit> edits);

/// The step with the operands that it uses.
ShownStep shown_whole(const Schedule& schedule, StepRef ref);

Edit change_channel(const std::vector<StepRef>& blocks, Channel channel);

/// Sets to -1 each peer that its block does not use.
Edit drop_idle_peers();
/// Moves a block's sends to a new block on `channel`, unfusing them where needed. Each still follows all that came
/// before it, but later steps no longer follow the sends.
Edit split_off_sends(StepRef block, Channel channel);

Edit lower_max_bytes(std::uint64_t max_bytes);

/// The types that move data.
constexpr std::array<StepType, 8> moving_types{StepType::s,   StepType::r,    StepType::rcs, StepType::rrs,
                                               StepType::rrc, StepType::rrcs, StepType::cpy, StepType::re};

/// The loaders refuse a buffer that is declared empty, as the second name of an in-place buffer is. `before` is what
/// `place` replaces.
bool is_declared(const Gpu& gpu, Operand place, Operand before);
/// The step with each other type.
std::vector<Step> with_other_types(const Step& step);
/// The step with one operand that it uses moved by a chunk or by its count, or to another buffer.
std::vector<Step> with_nearby_operands(const Gpu& gpu, const Step& step);
inline bool has_same_messages(const Step& one, const Step& other) {
  return one.effects().sends == other.effects().sends && one.effects().receives == other.effects().receives;
}
/// Whether the order of the two can matter to what they store.
bool share_a_chunk(const Step& one, const Step& other);

// The parts of ScheduleEditor::remedy.

void remedy_hang(const Schedule& schedule, const Faults& faults, RemedySink& sink);
void remedy_races(const Schedule& schedule, const RacingSteps& races, RemedySink& sink);
void remedy_wiring(const Schedule& schedule, const std::vector<Finding>& errors, RemedySink& sink);
/// Edits that leave every output right in one run.
void offer_whole_cures(const Schedule& schedule, bool adds_no_step, RemedySink& sink);
/// Small changes of each suspect step, for a file with several slips. Only a trial shows which of them help.
void offer_partial_cures(const Schedule& schedule, const Faults& faults, RemedySink& sink);

}  // namespace chunkproof::msccl
