#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {

std::unique_ptr<Editor> ScheduleProgram::editor() const {
  return std::make_unique<ScheduleEditor>(schedule_);
}

StepId ScheduleEditor::id_of(StepRef step) const {
  return {step.rank,
          schedule_.has(step) ? schedule_.step(step).position.byte : static_cast<std::uint32_t>(step.block.value)};
}

std::unique_ptr<Program> ScheduleEditor::edited(std::span<const Edit> edits, Instructions& done) const {
  Schedule schedule = schedule_;
  return apply_edits(edits, schedule, done) ? std::make_unique<ScheduleProgram>(std::move(schedule)) : nullptr;
}

void ScheduleEditor::remedy(const Faults& faults, RemedySink& sink) const {
  if (!faults.errors.empty() && faults.errors.back().kind == Kind::deadlock) {
    remedy_hang(schedule_, faults, sink);
    // A wait may have slipped to a later step, since the one that it meant is missing.
    if (!faults.needs_full_fifos) offer_whole_cures(schedule_, false, sink);
    return;
  }
  // A lost wait races on one rank, and an operand that a compiler got wrong on many.
  const bool is_on_many =
      !faults.races.empty() && faults.races.begin()->first.rank != faults.races.rbegin()->first.rank;
  if (is_on_many) offer_whole_cures(schedule_, true, sink);
  remedy_races(schedule_, faults.races, sink);
  if (!sink.has_cure() && !(is_on_many && sink.has_helped())) offer_whole_cures(schedule_, sink.has_helped(), sink);
  if (!sink.is_over()) remedy_wiring(schedule_, faults.errors, sink);
  if (!sink.has_helped()) offer_partial_cures(schedule_, faults, sink);
}

}  // namespace chunkproof::msccl
