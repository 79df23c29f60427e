#include "formats/mscclpp/every_caller/class_judge.hpp"

#include <algorithm>
#include <set>

#include "formats/mscclpp/narrator.hpp"

namespace chunkproof {
namespace {

bool reads_undefined_memory(const Model& model) {
  return std::ranges::any_of(model.witness.order(), [&](EventId event) {
    return model.graph[event].kind == EventKind::load && !model.values.writer(event) &&
           !model.layout.initial_content(*model.graph[event].cell);
  });
}

}  // namespace

bool ClassJudge::is_right(const AbstractCall& call, bool by_edges_alone) {
  const Layout& layout = call.execution.layout;
  const Specification specification = task_.specification(layout);
  const PlanNarrator narrator(plan_, call.execution);
  const Values values(call.graph, *call.run);
  const Model model{narrator, layout, specification, call.graph, *call.run, values};
  const RaceScan scan = inquiry_.prover->find_races(call.graph, *call.run);
  if (by_edges_alone || call.graph.matching_is_fixed() ? !scan.races.empty()
                                                       : matchings_.find_wrong_data(model, scan.races).has_value())
    return false;
  if (!inquiry_.options.allowed.contains(Kind::read_before_write) && reads_undefined_memory(model)) return false;
  return inquiry_.has_judge() ? has_outputs_of_first(model) : has_specified_outputs(model);
}

bool ClassJudge::has_specified_outputs(const Model& model) const {
  std::set<std::pair<GoalId, ValueId>> distinct;
  for (const Specification::Output& output : model.specification.outputs())
    distinct.emplace(output.goal, model.values.final_value(output.cell(model.layout)));
  const std::vector claims(distinct.begin(), distinct.end());
  const std::vector<bool> refuted = inquiry_.prover->refute(model.values, claims.size(), [&](std::size_t index) {
    return Claim{claims[index].second, model.specification.sum(claims[index].first)};
  });
  return std::ranges::count(refuted, true) == 0;
}

bool ClassJudge::has_outputs_of_first(const Model& model) {
  std::vector<std::vector<std::pair<Location, std::uint64_t>>> outputs;
  for (const Location& output : model.judged_outputs()) {
    const ValueId value = model.values.final_value(model.layout.cell(output.rank, output.chunk));
    outputs.emplace_back();
    for (const Term& term : model.values.flatten(value))
      outputs.back().emplace_back(model.layout.location(term.source), term.times);
  }
  if (!first_outputs_) first_outputs_ = outputs;
  return outputs == *first_outputs_;
}

}  // namespace chunkproof
