#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {

std::unique_ptr<Editor> ScheduleProgram::editor() const {
  return std::make_unique<ScheduleEditor>(schedule_);
}

StepId ScheduleEditor::id_of(StepRef step) const {
  return {step.rank,
          schedule_.has(step) ? schedule_.step(step).position.byte : static_cast<std::uint32_t>(step.block.value)};
}

std::unique_ptr<Program> ScheduleEditor::edited(std::span<const Edit> edits) const {
  Schedule schedule = schedule_;
  return apply_edits(edits, schedule) ? std::make_unique<ScheduleProgram>(std::move(schedule)) : nullptr;
}

}  // namespace chunkproof::msccl
