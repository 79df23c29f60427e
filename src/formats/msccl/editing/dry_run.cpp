#include "formats/msccl/editing/dry_run.hpp"

#include <algorithm>

namespace chunkproof::msccl {

DryRun::DryRun(const Schedule& schedule, std::span<const Case> cases) : graph_(step_graph_of(schedule)) {
  Random random(0);
  for (const Case& lowered : cases) {
    const Layout& layout = lowered.instance->layout();
    Placed& placed = placed_.emplace_back(Placed{layout});
    for (CellId cell(0); cell.index() < layout.cell_count(); ++cell.value) {
      const bool is_input = layout.initial_content(cell).has_value();
      placed.memory.push_back({random.next(), is_input ? 1U : 0U, is_input});
    }
    const Specification specification = lowered.instance->specification();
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

void DryRun::perform(const WholeStep& step, const Layout& layout, std::vector<Value>& memory, std::vector<Value>& wires,
                     DryRunOutcome& outcome) {
  const Effects effects = step.effects;
  bool reads_undefined = false;
  for (std::int32_t lane = 0; lane < step.lanes; ++lane) {
    Value sum;
    const auto load = [&](Operand operand) {
      const Value& value = memory[layout.cell(step.ref.rank, operand + lane).index()];
      reads_undefined = reads_undefined || !value.is_defined;
      sum.add(value);
    };
    if (effects.reads_src) load(step.src);
    if (effects.reads_dst) load(step.dst);
    if (effects.receives) sum.add(wires[step.received + static_cast<std::size_t>(lane)]);
    if (effects.sends) wires[step.sent + static_cast<std::size_t>(lane)] = sum;
    if (effects.writes_dst) memory[layout.cell(step.ref.rank, step.dst + lane).index()] = sum;
  }
  if (reads_undefined) outcome.undefined_readers.push_back(step.ref);
}

DryRunOutcome DryRun::play(std::optional<StepRef> ref, const Step& changed) const {
  DryRunOutcome outcome;
  std::vector<Value> wires(graph_.wires);
  std::size_t number = 0;
  for (const Placed& placed : placed_) {
    std::vector<Value> memory = placed.memory;
    for (const WholeStep& step : graph_.steps)
      perform(step.ref == ref ? step.with(changed) : step, placed.layout, memory, wires, outcome);
    for (const auto& [cell, expected] : placed.outputs) {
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

DryRunOutcome ScheduleEditor::dry_run(std::span<const Case> cases) const {
  return DryRun(schedule_, cases).play();
}

}  // namespace chunkproof::msccl
