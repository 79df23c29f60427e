#include "tools/repair/diagnosis.hpp"

#include <algorithm>

#include "analysis/credits.hpp"
#include "check/contributions.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/instance.hpp"
#include "formats/msccl/lowering.hpp"
#include "formats/msccl/narrator.hpp"

namespace chunkproof::repair {

Diagnosis::Diagnosis(const msccl::Schedule& schedule, const CheckOptions& options, const Deadline& deadline)
    : schedule_(schedule), options_(options), deadline_(deadline) {
  deadline.check();
  Subject subject;
  Findings findings;
  task_ = prepare(schedule, options, subject, findings);
  take_errors(std::move(findings));
  if (!task_) {
    const auto has = [&](Kind kind) { return std::ranges::count(errors_, kind, &Finding::kind) > 0; };
    health_ = {has(Kind::shared_connection) ? Health::Level::sharing : Health::Level::wiring, symptoms_.size()};
    if (has(Kind::bad_structure)) health_.level = Health::Level::structure;
    return;
  }
  graph_ = lower(schedule, task_->wiring, task_->layouts.front());
  run_.emplace(graph_, graph_.edges);
  if (judge_hangs()) judge_data();
}

std::uint64_t Diagnosis::name_of(StepRef step) const {
  return step.rank.index() << 32U | (schedule_.has(step) ? schedule_.step(step).position.byte : step.block.index());
}

void Diagnosis::take_errors(Findings findings) {
  for (Finding& finding : std::move(findings).take()) {
    if (finding.severity != Severity::error) continue;
    if (finding.occurrences.empty()) symptoms_.insert({finding.kind, finding.line});
    for (const Occurrence& where : finding.occurrences) {
      symptoms_.insert({finding.kind, where.step ? name_of(*where.step) : where.rank.value_or(Rank(0)).index()});
    }
    errors_.push_back(std::move(finding));
  }
}

bool Diagnosis::judge_hangs() {
  const Fifos tightest = msccl::fifos_of_largest_call(schedule_, options_);
  if (Linearization(graph_, analysis::with_credits(graph_, tightest)).is_complete()) return true;
  Findings findings;
  findings.add(msccl::first_hang(schedule_, task_->layouts.front(), graph_, *run_, options_));
  const Linearization run(graph_, analysis::with_credits(graph_, findings.all().front().counterexample->fifos));
  health_ = {run_->is_complete() ? Health::Level::full_fifos : Health::Level::wait_cycle,
             graph_.events.size() - run.order().size()};
  // A hang that sets in later is a lesser one, though more may be stuck in it.
  if (const auto from_bytes = findings.all().front().from_bytes) {
    health_.distance += graph_.events.size() *
                        static_cast<std::uint64_t>(msccl::Splitting(schedule_, options_.runtime).split_at(from_bytes));
  } else {
    health_.distance += graph_.events.size() * (msccl::largest_split + 1);
  }
  take_errors(std::move(findings));
  return false;
}

void Diagnosis::judge_data() {
  const auto add_races = [&](const EventGraph& graph) {
    for (const Conflict& race : analysis::scan_for_races(graph, *run_, deadline_).races) {
      const StepRef one = graph.step(race.earlier);
      const StepRef other = graph.step(race.later);
      races_.emplace(one, other);
      symptoms_.insert({Kind::race, std::min(name_of(one), name_of(other)), std::max(name_of(one), name_of(other))});
    }
  };
  add_races(graph_);
  for (std::size_t other = 1; other < task_->layouts.size(); ++other)
    add_races(lower(schedule_, task_->wiring, task_->layouts[other]));

  const DryRun::Outcome outcome = dry_run_.emplace(schedule_, *task_, graph_, *run_).play();
  health_.distance = symptoms_.size() + outcome.distance;
  health_.level = health_.distance == 0 ? Health::Level::right : Health::Level::data;
  for (const StepRef reader : outcome.undefined_readers) symptoms_.insert({Kind::read_before_write, name_of(reader)});
  for (const std::size_t output : outcome.wrong_outputs) symptoms_.insert({Kind::lost, output});
}

std::vector<StepRef> Diagnosis::steps_behind_wrong_sums() const {
  Findings findings;
  for (const Layout& layout : task_->layouts) {
    const EventGraph graph = lower(schedule_, task_->wiring, layout);
    report_wrong_sums({msccl::ScheduleNarrator(schedule_, layout), layout, task_->specification(layout), graph, *run_,
                       analysis::Values(graph, *run_)},
                      {}, !races_.empty(), *check::make_graph_prover(deadline_), findings);
  }
  std::vector<StepRef> steps;
  for (const Finding& finding : findings.all()) {
    for (const ShownStep& step : finding.steps) steps.insert(step.first_wrong ? steps.begin() : steps.end(), step.ref);
  }
  return steps;
}

}  // namespace chunkproof::repair
