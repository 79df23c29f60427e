#include "tools/repair/diagnosis.hpp"

#include <algorithm>

#include "analysis/credits.hpp"
#include "check/check.hpp"
#include "check/faults.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::repair {
namespace {

/// A fault hides those of all higher ranks, so an edit that bares new ones is still progress.
auto rank_of(Health::Level level) {
  using enum Health::Level;
  constexpr std::array worst_first{structure, sharing, wiring, wait_cycle, full_fifos, data, some_sizes, right};
  return std::ranges::find(worst_first, level) - worst_first.begin();
}

}  // namespace

bool Health::is_better_than(const Health& other) const {
  return level != other.level ? rank_of(level) > rank_of(other.level) : distance < other.distance;
}

Diagnosis::Diagnosis(const Program& program, const CheckOptions& options)
    : options_(options), editor_(program.editor()), remedies_(editor_->case_remedies()) {
  check_time();
  if (remedies_ == nullptr) {
    health_ = judge_check(program);
    return;
  }
  Subject subject;
  Findings findings;
  task_ = program.prepare(options, subject, findings);
  const bool is_lowered = task_ && lower_cases(findings);
  note_errors(std::move(findings).take());
  if (!is_lowered) {
    health_ = health_of_structure();
  } else if (!cases_.back().run_with_holds().is_complete()) {
    health_ = health_of_hang();
  } else {
    health_ = judge_data();
  }
}

Health Diagnosis::judge_check(const Program& program) {
  using enum Health::Level;
  Result result = check::check_once(program, for_trial(options_));
  check_time();
  note_errors(std::move(result.findings));
  if (result.verdict == Verdict::proved && errors_.empty()) return {right};
  if (errors_.empty()) return {structure, std::numeric_limits<std::uint64_t>::max()};
  const auto level_of = [](const Finding& error) {
    if (error.from_bytes) return some_sizes;
    if (error.kind == Kind::deadlock) return wait_cycle;
    if (error.kind == Kind::unmatched) return wiring;
    return error.kind == Kind::race || error.kind == Kind::read_before_write || is_wrong_sum(error.kind) ? data
                                                                                                         : structure;
  };
  const auto worst =
      std::ranges::min_element(errors_, {}, [&](const Finding& error) { return rank_of(level_of(error)); });
  return {level_of(*worst), symptoms_.size()};
}

/// Stops after a case that hangs. False if one has no graph.
bool Diagnosis::lower_cases(Findings& findings) {
  for (const Setting& setting : task_->settings(Task::Sample::hardest)) {
    const auto& instance = instances_.emplace_back(task_->instance(setting, findings));
    std::optional<Case> lowered = instance ? instance->lower_for_one_run(findings) : std::nullopt;
    if (!lowered) return false;
    if (!cases_.emplace_back(std::move(*lowered)).run_with_holds().is_complete()) break;
  }
  return true;
}

void Diagnosis::note_errors(std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    // An input that is overwritten in place is only a warning, but no edit may bring one.
    const bool counts =
        is_hazard(finding.kind) ? !options_.allowed.contains(finding.kind) : finding.severity == Severity::error;
    if (!counts) continue;
    if (finding.occurrences.empty()) symptoms_.insert({.kind = finding.kind, .place = finding.line});
    for (const Occurrence& where : finding.occurrences) {
      if (where.step) {
        symptoms_.insert({finding.kind, editor_->id_of(*where.step),
                          where.other_step && remedies_ == nullptr ? editor_->id_of(*where.other_step) : StepId()});
      } else {
        symptoms_.insert({.kind = finding.kind, .place = where.rank.value_or(Rank(0)).index(), .chunk = where.chunk});
      }
    }
    errors_.push_back(std::move(finding));
  }
}

Health Diagnosis::health_of_structure() const {
  const auto has = [&](Kind kind) { return std::ranges::count(errors_, kind, &Finding::kind) > 0; };
  if (has(Kind::bad_structure)) return {Health::Level::structure, symptoms_.size()};
  return {has(Kind::shared_connection) ? Health::Level::sharing : Health::Level::wiring, symptoms_.size()};
}

/// A hang that sets in at larger calls is the lesser one, though more events may be stuck in it.
Health Diagnosis::health_of_hang() const {
  const Finding& hang = errors_.back();
  const EventGraph& graph = cases_.back().graph;
  const Linearization run(graph, graph.edges, analysis::credit_arcs(graph, hang.counterexample->fifos));
  const std::size_t stuck = graph.events.size() - run.order().size();
  return {cases_.back().run.is_complete() ? Health::Level::full_fifos : Health::Level::wait_cycle,
          remedies_->gravity_of(hang, options_) * graph.events.size() + stuck};
}

/// Also notes the races and what the dry run gets wrong.
Health Diagnosis::judge_data() {
  races_ = races_along(cases_.front().run, cases_);
  for (const auto& [earlier, later] : races_) {
    const StepId one = editor_->id_of(earlier);
    const StepId other = editor_->id_of(later);
    symptoms_.insert({Kind::race, std::min(one, other), std::max(one, other)});
  }
  dry_run_ = remedies_->dry_run(cases_);
  // The dry run weighs its own faults, so they become symptoms only after this.
  const std::uint64_t distance = symptoms_.size() + dry_run_.distance;
  for (const StepRef reader : dry_run_.undefined_readers)
    symptoms_.insert({Kind::read_before_write, editor_->id_of(reader)});
  for (const std::size_t output : dry_run_.wrong_outputs) symptoms_.insert({.kind = Kind::lost, .place = output});
  return {distance == 0 ? Health::Level::right : Health::Level::data, distance};
}

void Diagnosis::offer_remedies(bool may_narrow, RemedySink& sink) const {
  using enum Health::Level;
  if (remedies_ == nullptr) return editor_->remedy_errors(errors_, sink);
  if (health_.level == wait_cycle || health_.level == full_fifos) {
    remedies_->remedy_hang(errors_.back(), health_.level == full_fifos, may_narrow, sink);
    // A wait may have slipped to a later step, since the one that it meant is missing.
    if (health_.level == wait_cycle && !sink.is_over()) editor_->offer_cures(errors_, sink);
    return;
  }
  if (health_.level == data) remedies_->remedy_races(races_, sink);
  if (!sink.is_over() && !sink.has_helped()) editor_->offer_cures(errors_, sink);
  if (!sink.is_over()) editor_->remedy_errors(errors_, sink);
  if (health_.level == data && sink.judges_values() && !sink.is_over())
    remedies_->remedy_values(cases_, suspects(), races_, sink);
}

/// The undefined reads, and then the steps in the stories of wrong outputs, the first wrong ones first.
std::vector<StepRef> Diagnosis::suspects() const {
  if (dry_run_.wrong_outputs.empty()) return dry_run_.undefined_readers;
  Findings findings;
  const CheckOptions trial = for_trial(options_);
  obligations::Obligations engine(trial, false);
  for (const Case& lowered : cases_) {
    const Instance& instance = *lowered.instance;
    check::report_wrong_sums({instance.narrator(), instance.layout(), instance.specification(), lowered.graph,
                              lowered.run, analysis::Values(lowered.graph, lowered.run)},
                             {}, !races_.empty(), engine, findings);
  }
  std::vector<StepRef> steps;
  for (const Finding& finding : findings.all()) {
    for (const ShownStep& step : finding.steps) steps.insert(step.first_wrong ? steps.begin() : steps.end(), step.ref);
  }
  steps.insert(steps.begin(), dry_run_.undefined_readers.begin(), dry_run_.undefined_readers.end());
  return steps;
}

RacingSteps races_along(const Linearization& run, const std::vector<Case>& cases) {
  RacingSteps races;
  for (const Case& lowered : cases) {
    for (const Conflict& race : analysis::scan_for_races(lowered.graph, run).races)
      races.emplace(lowered.graph.step(race.earlier), lowered.graph.step(race.later));
  }
  return races;
}

}  // namespace chunkproof::repair
