// Pairs messages and resolves waits as the wiring does, but takes any schedule and skips what has no partner.
#include <algorithm>
#include <tuple>

#include "formats/msccl/editing/editor.hpp"

namespace chunkproof::msccl {
namespace {

struct FifoEnds {
  std::vector<StepNumber> sends;
  std::vector<StepNumber> receives;
};

void pair_messages(const FifoEnds& ends, Outline& outline) {
  for (std::size_t message = 0; message < std::min(ends.sends.size(), ends.receives.size()); ++message) {
    outline.steps[ends.sends[message].index()].receiver = ends.receives[message];
    outline.steps[ends.receives[message].index()].sender = ends.sends[message];
  }
}

Maybe<StepNumber> end_of_wait(StepRef waiter, StepRef named, const std::map<StepRef, StepNumber>& publishers) {
  const auto end = publishers.lower_bound(named);
  if (end == publishers.end() || end->first.rank != named.rank || end->first.block != named.block) return {};
  return named.block != waiter.block || end->first < waiter ? end->second : Maybe<StepNumber>();
}

}  // namespace

Outline ScheduleEditor::outline() const {
  Outline outline{collective_named(schedule_.collective)};
  std::map<std::tuple<Rank, Rank, Channel>, FifoEnds> fifos;
  std::map<StepRef, StepNumber> publishers;
  const auto add = [&](StepRef ref, const Block& block, const Step& step) {
    const StepNumber number(outline.steps.size());
    const Effects effects = step.effects();
    outline.steps.push_back({ref, step.position.line, step_type_names[step.type], step.dst, effects.writes_dst});
    if (step.wait) outline.steps.back().wait = StepRef{ref.rank, step.wait->block, step.wait->step};
    if (ref.step > 0) outline.steps.back().previous = StepNumber(number.value - 1);
    if (outline.numbers.emplace(ref, number).second && step.publishes) publishers.emplace(ref, number);
    if (effects.sends && block.send_peer) fifos[{ref.rank, *block.send_peer, block.channel}].sends.push_back(number);
    if (effects.receives && block.receive_peer)
      fifos[{*block.receive_peer, ref.rank, block.channel}].receives.push_back(number);
  };
  for (const Gpu& gpu : schedule_.gpus) {
    for (const Block& block : gpu.blocks) {
      std::int32_t position = 0;
      for (const Step& step : block.steps) add({gpu.rank, block.id, position++}, block, step);
    }
  }
  for (const auto& [name, ends] : fifos) pair_messages(ends, outline);
  for (Outline::Entry& entry : outline.steps) {
    if (entry.wait) entry.awaited = end_of_wait(entry.ref, *entry.wait, publishers);
  }
  return outline;
}

}  // namespace chunkproof::msccl
