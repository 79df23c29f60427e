#include "check/inquiry.hpp"

#include <algorithm>

#include "check/contributions.hpp"
#include "check/races.hpp"
#include "check/undefined_reads.hpp"
#include "core/verdict.hpp"

namespace chunkproof {

Inquiry::Inquiry(std::size_t steps, const CheckOptions& asked, const Deadline& limit, OutputJudge judge)
    : options(asked), deadline(limit), racy_runs(asked, limit), judge_(std::move(judge)) {
  result.engine = options.engine.value_or(steps > most_steps_for_smt ? Engine::graph : Engine::smt);
  prover = result.engine == Engine::graph ? make_graph_prover(deadline) : make_smt_prover(options, deadline);
}

void Inquiry::begin(std::string_view stage) const {
  deadline.check();
  if (options.on_stage) options.on_stage(stage);
}

/// The judge may look at any output, so no race may reach one.
void Inquiry::call_judge(const Model& model, const RacyCells& racy, Findings& found) const {
  const Specification every_output;
  const Model whole{model.narrator, model.layout, every_output, model.graph, model.witness, model.values};
  if (!racy.empty() && !influence_of(whole, racy, {}, racy).outputs.empty()) {
    throw Undecided("a race may change an output, so the stages cannot be compared");
  }
  judge_(model, *prover, found);
}

void Inquiry::check_data(const Model& model, const RaceScan& scan, Findings& found, bool is_one_of_several) {
  const RacyCells racy = racy_cells(model.graph, scan);
  report_races(model, scan, racy, *prover, racy_runs, found);
  const bool looks_behind_races = !racy.empty() && options.allowed.contains(Kind::race);
  report_undefined_reads(model, racy, looks_behind_races, deadline, found);
  if (judge_) return call_judge(model, racy, found);
  if (model.specification.outputs().empty()) return;

  const std::vector<CellId> unsettled =
      racy.empty() ? std::vector<CellId>() : influence_of(model, racy, {}, racy).outputs;
  if (!looks_behind_races || unsettled.empty()) {
    report_wrong_sums(model, unsettled, is_one_of_several || !racy.empty(), *prover, found);
    return;
  }
  // The whole question knows nothing of which post ends which wait, so its runs need not be runs of such a plan.
  if (is_one_of_several) throw Undecided("an allowed race can change an output, so the sums are not proved");
  OtherRun other =
      racy_runs.find(model, unsettled, [&](CellId cell) { return *model.specification.sum_for(cell, model.layout); });
  if (other.outcome != RunAnswer::Outcome::always_right) {
    result.reason = "an allowed race can change an output, so the sums are not proved";
  }
  const Witness run = other.order.empty() ? model.witness : Witness(std::move(other.order), model.graph.events.size());
  const Values values(model.graph, run);
  report_wrong_sums({model.narrator, model.layout, model.specification, model.graph, run, values}, {}, true, *prover,
                    found);
}

void Inquiry::require_specification(const Goal& goal, const std::string& what_the_file_says) {
  if (goal.collective || goal.mapping != nullptr || options.safety_only || judge_) return;
  const bool is_safe =
      std::ranges::none_of(findings.all(), [](const Finding& finding) { return finding.counterexample.has_value(); });
  throw Undecided(
      fmt::format("{}{} does not say what the outputs must hold; pass --collective NAME or --spec FILE, or "
                  "--collective none for safety alone",
                  is_safe ? "no hang, race or undefined read, but " : "", what_the_file_says));
}

Result Inquiry::conclude(const std::function<void()>& decide) {
  try {
    decide();
  } catch (const Undecided& undecided) {
    result.reason = undecided.what();
  }
  chunkproof::conclude(result, std::move(findings), options);
  if (result.verdict != Verdict::proved) {
    result.assumptions.clear();
    result.bounds = {};
    result.covers.reset();
    result.needs.reset();
  }
  return std::move(result);
}

}  // namespace chunkproof
