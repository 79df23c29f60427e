#include <ranges>
#include <set>

#include "family/guessing/guessing.hpp"

namespace chunkproof::family {

ValueLabel label_of(const StepRun::Operand& operand, const std::vector<ValueLabel>& labels) {
  return operand.source ? labels[*operand.source] : ValueLabel{operand.input.chunk, operand.input.rank.value, 1};
}

std::vector<ValueLabel> arcs_in(const StepRun& run, std::int64_t ranks) {
  std::vector<ValueLabel> arcs(run.steps.size());
  for (const std::size_t index : run.order) {
    const std::vector<StepRun::Operand>& operands = run.steps[index].operands;
    ValueLabel first = label_of(operands.front(), arcs);
    if (operands.size() > 1) {
      ValueLabel second = label_of(operands.back(), arcs);
      if ((first.start + first.length) % ranks != second.start) std::swap(first, second);
      const bool joins = first.length > 0 && second.length > 0 && first.chunk == second.chunk &&
                         (first.start + first.length) % ranks == second.start && first.length + second.length <= ranks;
      first.length = joins ? first.length + second.length : 0;
    }
    arcs[index] = first;
  }
  return arcs;
}

// A single input counts as part of a sum as early as it can, so that the order of the sum's steps covers its way there.
std::vector<ValueLabel> parts_in(const StepRun& run, std::int64_t ranks) {
  std::vector<ValueLabel> labels(run.steps.size());
  std::vector<std::vector<std::size_t>> users(run.steps.size());
  std::set<std::int64_t> finished;
  bool has_one_sum_each = true;
  for (const std::size_t index : run.order) {
    const StepRun::Step& step = run.steps[index];
    ValueLabel& label = labels[index] = label_of(step.operands.front(), labels);
    for (const StepRun::Operand& operand : step.operands) {
      if (operand.source && !step.copies_onto_itself) users[*operand.source].push_back(index);
    }
    if (step.operands.size() == 1) continue;
    label.length = std::min(ranks + 1, label.length + label_of(step.operands.back(), labels).length);
    label.start = step.rank.value;
    if (label.length == ranks && !finished.insert(label.chunk).second) has_one_sum_each = false;
  }
  for (const std::size_t index : std::views::reverse(run.order)) {
    ValueLabel& label = labels[index];
    if (label.length == ranks) {
      if (has_one_sum_each) label.start = 0;
      continue;
    }
    const std::optional<std::size_t> user =
        users[index].size() == 1 ? std::optional(users[index].front()) : std::nullopt;
    if (user && (labels[*user].length == ArcGuess::part_of_sum ||
                 (labels[*user].length == ranks && run.steps[*user].operands.size() > 1))) {
      label = {label.chunk, labels[*user].start, ArcGuess::part_of_sum};
    } else if (label.length != 1) {
      label.length = 0;
    }
  }
  for (const std::size_t index : run.order) {
    if (run.steps[index].copies_onto_itself) labels[index] = label_of(run.steps[index].operands.front(), labels);
  }
  for (ValueLabel& label : labels) {
    if (label.length == ranks) label.length = ArcGuess::whole_sum;
  }
  return labels;
}

}  // namespace chunkproof::family
