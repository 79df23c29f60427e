#include "formats/msccl/editing/dry_run.hpp"

#include <algorithm>

#include "support/random.hpp"

namespace chunkproof::repair {
namespace {

/// A receiver can end before its sender does, but its first transfer follows the sender's.
std::vector<OriginId> steps_in_order(const EventGraph& graph, const Linearization& run) {
  std::vector<OriginId> order;
  std::vector<EventId> keys;
  for (const Origin& origin : graph.origins) {
    EventId key = origin.first;
    const EventId last = graph.last_of_step(key);
    while (key < last && graph[key].kind != EventKind::transfer) ++key.value;
    order.emplace_back(keys.size());
    keys.push_back(key);
  }
  std::ranges::sort(order, {}, [&](OriginId step) { return run.position(keys[step.index()]); });
  return order;
}

}  // namespace

DryRun::DryRun(const msccl::Schedule& schedule, const msccl::ScheduleTask& task, const EventGraph& graph,
               const Linearization& run)
    : task_(task) {
  std::vector<std::size_t> sent(graph.origins.size());
  for (const OriginId index : steps_in_order(graph, run)) {
    const StepRef ref = graph.origins[index.index()].step;
    const Maybe<msccl::StepIndex> sender = task.wiring.sender[index.index()];
    sent[index.index()] = wire_count_;
    cues_.push_back({ref, &schedule.step(ref), wire_count_, sender ? sent[sender->index()] : 0});
    if (schedule.step(ref).effects().sends) wire_count_ += static_cast<std::size_t>(schedule.step(ref).count);
  }

  Random random(0);
  for (const Layout& layout : task.layouts) {
    Placed& placed = placed_.emplace_back();
    for (CellId cell(0); cell.index() < layout.cell_count(); ++cell.value) {
      const bool is_input = layout.initial_content(cell).has_value();
      placed.memory.push_back({random.next(), is_input ? 1U : 0U, is_input});
    }
    const Specification specification = task.specification(layout);
    std::vector<Value> goals(specification.goal_count());
    for (GoalId goal(0); goal.index() < goals.size(); ++goal.value) {
      for (const Term& term : specification.sum(goal)) {
        goals[goal.index()].add(
            {placed.memory[term.source.index()].mark * term.times, static_cast<std::uint32_t>(term.times)});
      }
    }
    for (const Specification::Output& output : specification.outputs())
      placed.outputs.emplace_back(output.cell(layout), goals[output.goal.index()]);
  }
}

void DryRun::perform(const Cue& cue, const msccl::Step& step, const Layout& layout, std::vector<Value>& memory,
                     std::vector<Value>& wires, Outcome& outcome) {
  const Effects effects = step.effects();
  bool reads_undefined = false;
  for (std::int32_t lane = 0; lane < step.lanes(); ++lane) {
    Value sum;
    const auto load = [&](Operand operand) {
      const Value& value = memory[layout.cell(cue.ref.rank, operand + lane).index()];
      reads_undefined = reads_undefined || !value.is_defined;
      sum.add(value);
    };
    if (effects.reads_src) load(step.src);
    if (effects.reads_dst) load(step.dst);
    if (effects.receives) sum.add(wires[cue.received + static_cast<std::size_t>(lane)]);
    if (effects.sends) wires[cue.sent + static_cast<std::size_t>(lane)] = sum;
    if (effects.writes_dst) memory[layout.cell(cue.ref.rank, step.dst + lane).index()] = sum;
  }
  if (reads_undefined) outcome.undefined_readers.push_back(cue.ref);
}

DryRun::Outcome DryRun::play(std::optional<StepRef> ref, const msccl::Step& changed) const {
  Outcome outcome;
  std::vector<Value> wires(wire_count_);
  std::size_t number = 0;
  for (std::size_t placement = 0; placement < placed_.size(); ++placement) {
    std::vector<Value> memory = placed_[placement].memory;
    for (const Cue& cue : cues_)
      perform(cue, cue.ref == ref ? changed : *cue.step, task_.layouts[placement], memory, wires, outcome);
    for (const auto& [cell, expected] : placed_[placement].outputs) {
      const Value& found = memory[cell.index()];
      if (found.mark != expected.mark) {
        outcome.wrong_outputs.push_back(number);
        outcome.distance += 1 + std::max(found.terms, expected.terms) - std::min(found.terms, expected.terms);
      }
      ++number;
    }
  }
  outcome.distance += outcome.undefined_readers.size();
  return outcome;
}

}  // namespace chunkproof::repair
