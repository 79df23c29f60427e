#include "check/driver.hpp"

#include <algorithm>

#include "analysis/counters.hpp"
#include "check/contributions.hpp"
#include "check/races.hpp"
#include "check/stale_flags.hpp"
#include "check/undefined_reads.hpp"
#include "check/weak_ordering.hpp"
#include "core/verdict.hpp"

namespace chunkproof::check {

Driver::Driver(std::size_t steps, const CheckOptions& asked, const Deadline& limit, OutputJudge judge)
    : Checker(asked, limit),
      judge_(std::move(judge)),
      racy_runs_(queries),
      matchings_(queries, static_cast<bool>(judge_)) {
  result.engine = options.engine.value_or(steps > most_steps_for_smt ? Engine::graph : Engine::smt);
  prover_ =
      result.engine == Engine::graph ? make_graph_prover(deadline) : make_smt_prover(queries, options.jobs, deadline);
}

void Driver::check(const Case& lowered, Findings& found) {
  begin("looking for wait cycles");
  check_hangs(lowered, found);

  begin("looking for races");
  const analysis::RaceScan scan = prover_->find_races(lowered.graph, lowered.run);

  const Instance& instance = *lowered.instance;
  const Specification specification = instance.specification();
  const analysis::Values values(lowered.graph, lowered.run);
  const Model model{instance.narrator(), instance.layout(), specification, lowered.graph, lowered.run, values};
  lowered.graph.matching_is_fixed() ? check_matching(model, scan, false, found) : check_matchings(model, scan, found);
}

void Driver::check_hangs(const Case& lowered, Findings& found) {
  ensure(!prover_->has_cycle(lowered), "a graph with a complete run has no cycle");
  const std::optional<std::vector<EventId>> beginning = matchings_.find_hang(lowered);
  if (!beginning) return;
  found.add(lowered.instance->explain_hang(lowered, *beginning));
  throw Undecided("an allowed finding leaves no run that ends, so races and sums are undecided");
}

/// Z3 looks for a matching that goes wrong. That one, or else the first run's, is then checked like a fixed one.
void Driver::check_matchings(const Model& model, const analysis::RaceScan& suspects, Findings& found) {
  begin("trying all matchings");
  const std::optional<std::vector<EventId>> wrong = matchings_.find_wrong_data(model, suspects.races);
  const Linearization run = wrong ? analysis::run_with_counters(model.graph, model.graph.edges, *wrong) : model.run;
  ensure(run.is_complete(), "a plan in which Z3 finds no hang ends after any beginning");
  const EventGraph matched = analysis::with_matching_of(model.graph, run);
  const analysis::Values values(matched, run);
  check_matching({model.narrator, model.layout, model.specification, matched, run, values},
                 wrong ? prover_->find_races(matched, run) : analysis::RaceScan(), true, found);
  if (!wrong) return;
  ensure(std::ranges::count(found.all(), Severity::error, &Finding::severity) > 0,
         "the matching that Z3 picks goes wrong");
  throw Undecided("the search over matchings stopped at the first that goes wrong");
}

void Driver::check_matching(const Model& model, const analysis::RaceScan& scan, bool is_one_of_several,
                            Findings& found) {
  begin("comparing sums");
  check_data(model, scan, found, is_one_of_several);
  if (scan.races.empty()) {
    report_stale_flags(model, found);
    warn_of_weak_ordering(model, deadline, found);
  }
  const auto is_harmless_if_sums_are_right = [&](Conflict race) { return shows_in_values(model.graph, race); };
  if (options.allowed.contains(Kind::race) && !std::ranges::all_of(scan.races, is_harmless_if_sums_are_right))
    throw Undecided("an allowed race with a caller or over packets can hang or change an output");
}

/// The judge may look at any output, so no race may reach one.
void Driver::call_judge(const Model& model, const RacyCells& racy, Findings& found) const {
  const Specification every_output;
  const Model whole{model.narrator, model.layout, every_output, model.graph, model.run, model.values};
  if (!racy.empty() && !influence_of(whole, racy, {}, racy).outputs.empty()) {
    throw Undecided("a race may change an output, so the stages cannot be compared");
  }
  judge_(model, *prover_, found);
}

void Driver::check_data(const Model& model, const analysis::RaceScan& scan, Findings& found, bool is_one_of_several) {
  const RacyCells racy = racy_cells(model.graph, scan);
  report_races(model, scan, racy, *prover_, racy_runs_, found);
  const bool looks_behind_races = !racy.empty() && options.allowed.contains(Kind::race);
  report_undefined_reads(model, racy, looks_behind_races, deadline, found);
  if (judge_) return call_judge(model, racy, found);
  if (model.specification.outputs().empty()) return;

  const std::vector<CellId> unsettled =
      racy.empty() ? std::vector<CellId>() : influence_of(model, racy, {}, racy).outputs;
  if (!looks_behind_races || unsettled.empty()) {
    report_wrong_sums(model, unsettled, is_one_of_several || !racy.empty(), *prover_, found);
    return;
  }
  // The whole question knows nothing of which post ends which wait, so its runs need not be runs of such a plan.
  if (is_one_of_several) throw Undecided("an allowed race can change an output, so the sums are not proved");
  OtherRun other =
      racy_runs_.find(model, unsettled, [&](CellId cell) { return *model.specification.sum_for(cell, model.layout); });
  if (other.outcome != encodings::RunAnswer::Outcome::always_right) {
    result.reason = "an allowed race can change an output, so the sums are not proved";
  }
  const Linearization run =
      other.order.empty() ? model.run : Linearization(std::move(other.order), model.graph.events.size());
  const analysis::Values values(model.graph, run);
  report_wrong_sums({model.narrator, model.layout, model.specification, model.graph, run, values}, {}, true, *prover_,
                    found);
}

void Driver::require_specification(const Goal& goal, const std::string& what_the_file_says) const {
  if (goal.collective || goal.mapping != nullptr || options.safety_only || judge_) return;
  const bool is_safe =
      std::ranges::none_of(findings.all(), [](const Finding& finding) { return finding.counterexample.has_value(); });
  throw Undecided(
      fmt::format("{}{} does not say what the outputs must hold; pass --collective NAME or --spec FILE, or "
                  "--collective none for safety alone",
                  is_safe ? "no hang, race or undefined read, but " : "", what_the_file_says));
}

bool Driver::has_right_data(const Case& lowered, bool by_edges_alone) {
  const Instance& instance = *lowered.instance;
  const Specification specification = instance.specification();
  const analysis::Values values(lowered.graph, lowered.run);
  const Model model{instance.narrator(), instance.layout(), specification, lowered.graph, lowered.run, values};
  const analysis::RaceScan scan = prover_->find_races(lowered.graph, lowered.run);
  if (by_edges_alone || lowered.graph.matching_is_fixed() ? !scan.races.empty()
                                                          : matchings_.find_wrong_data(model, scan.races).has_value())
    return false;
  const auto is_undefined_read = [&](EventId event) { return model.is_undefined_read(event); };
  if (!options.allowed.contains(Kind::read_before_write) && std::ranges::any_of(lowered.run.order(), is_undefined_read))
    return false;
  return judge_ ? has_outputs_of_first(model) : has_specified_outputs(model, *prover_);
}

bool Driver::has_outputs_of_first(const Model& model) {
  std::vector<std::vector<std::pair<Location, std::uint64_t>>> outputs;
  for (const Location& output : model.judged_outputs()) {
    const analysis::ValueId value = model.values.final_value(model.layout.cell(output.rank, output.chunk));
    outputs.emplace_back();
    for (const Term& term : model.values.flatten(value))
      outputs.back().emplace_back(model.layout.location(term.source), term.times);
  }
  if (!first_outputs_) first_outputs_ = outputs;
  return outputs == *first_outputs_;
}

bool Driver::has_unordered_conflicts(const Case& lowered) {
  return !prover_->find_races(lowered.graph, lowered.run).races.empty();
}

bool Driver::can_hang(const Case& lowered) {
  return prover_->has_cycle(lowered) || matchings_.find_hang(lowered);
}

Result Driver::conclude() && {
  if (matchings_.has_searched() && result.engine == Engine::graph) result.engine = Engine::smt;
  core::conclude(result, std::move(findings), options);
  if (result.verdict != Verdict::proved) {
    result.assumptions.clear();
    result.bounds = {};
    result.covers.reset();
    result.needs.reset();
  }
  return std::move(result);
}

}  // namespace chunkproof::check
