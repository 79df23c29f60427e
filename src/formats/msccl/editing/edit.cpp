#include "formats/msccl/editing/edit.hpp"

namespace chunkproof::msccl {
namespace {

std::vector<Step>& steps_around(Schedule& schedule, StepRef at) {
  return schedule.gpus[at.rank.index()].blocks[at.block.index()].steps;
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

}  // namespace

void insert_step(Schedule& schedule, StepRef at, const Step& step) {
  std::vector<Step>& steps = steps_around(schedule, at);
  steps.insert(steps.begin() + at.step, step);
  move_waits(schedule, at, [&](std::int32_t position) { return position >= at.step ? position + 1 : position; });
}

void erase_step(Schedule& schedule, StepRef at) {
  move_waits(schedule, at, [&](std::int32_t position) { return position > at.step ? position - 1 : position; });
  std::vector<Step>& steps = steps_around(schedule, at);
  steps.erase(steps.begin() + at.step);
}

void swap_steps(Schedule& schedule, StepRef at) {
  std::swap(schedule.step(at), schedule.step({at.rank, at.block, at.step + 1}));
  move_waits(schedule, at, [&](std::int32_t position) {
    return position == at.step || position == at.step + 1 ? 2 * at.step + 1 - position : position;
  });
}

}  // namespace chunkproof::msccl
