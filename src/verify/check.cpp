#include "verify/check.hpp"

#include "events/lower_schedule.hpp"
#include "formats/xml_reader.hpp"
#include "support/files.hpp"
#include "verify/contributions.hpp"
#include "verify/deadlocks.hpp"
#include "verify/races.hpp"
#include "verify/task.hpp"
#include "verify/undefined_reads.hpp"
#include "verify/verdict.hpp"

namespace chunkproof {
namespace {

class Checker {
 public:
  Checker(const Schedule& schedule, const CheckOptions& options, const Deadline& deadline, OutputJudge judge = {})
      : schedule_(schedule),
        options_(options),
        judge_(std::move(judge)),
        deadline_(deadline),
        racy_runs_(options, deadline) {
    result_.engine = options.engine.value_or(schedule.step_count() > most_steps_for_smt ? Engine::graph : Engine::smt);
    prover_ = result_.engine == Engine::graph ? make_graph_prover(deadline) : make_smt_prover(options, deadline);
  }

  Result run() && {
    try {
      decide();
    } catch (const Undecided& undecided) {
      result_.reason = undecided.what();
    }
    conclude(result_, std::move(findings_), options_);
    if (result_.verdict == Verdict::proved) {
      result_.assumptions = {"flags order memory", "all blocks are resident",
                             "the operator is associative and commutative", "the runtime itself is right"};
    } else {
      result_.bounds = {};
    }
    return std::move(result_);
  }

 private:
  void begin(std::string_view stage) const {
    deadline_.check();
    if (options_.on_stage) options_.on_stage(stage);
  }

  void decide() {
    const std::optional<Task> task = prepare(schedule_, options_, result_.subject.emplace(), findings_);
    if (!task) throw Undecided("an allowed finding leaves the schedule without a meaning to check");
    std::optional<Witness> witness;
    for (const Layout& layout : task->layouts) {
      const Specification specification = task->specification(layout);
      begin("building the event graph");
      const EventGraph graph = lower(schedule_, task->wiring, layout);
      ensure(graph.matching_is_fixed, "the three fast obligations are used only where matching is fixed");
      // Placement changes cells and no edge, so one run and one search for cycles serve both.
      if (!witness) {
        witness.emplace(graph, graph.edges);
        begin("looking for wait cycles");
        if (!check_deadlocks(schedule_, layout, graph, *witness, options_, *prover_, findings_, result_.bounds)) {
          throw Undecided("no run ends, so the allowed deadlock leaves races and sums undecided");
        }
      }
      begin("looking for races");
      const RaceScan scan = prover_->find_races(graph, *witness);
      begin("comparing sums");
      const Values values(graph, *witness);
      std::vector<std::size_t> counts_before;
      for (const Finding& finding : findings_.all()) counts_before.push_back(finding.occurrences.size());
      check_data({schedule_, layout, specification, graph, *witness, values}, scan);
      if (&layout != task->layouts.data()) mark_faults_of_one_placement(counts_before);
    }
    if (!task->collective && task->mapping == nullptr && !options_.safety_only && !judge_) {
      const bool is_safe = std::ranges::none_of(
          findings_.all(), [](const Finding& finding) { return finding.counterexample.has_value(); });
      throw Undecided(fmt::format(
          "{}{} does not say what the outputs must hold; "
          "pass --collective NAME or --spec FILE, or --collective none for safety alone",
          is_safe ? "no hang, race or undefined read, but " : "",
          schedule_.collective.empty() ? "a file without coll" : "coll=" + in_quotes(schedule_.collective)));
    }
  }

  void mark_faults_of_one_placement(const std::vector<std::size_t>& counts_in_first) {
    for (std::size_t index = 0; index < findings_.all().size(); ++index) {
      Finding& finding = findings_.all()[index];
      const bool is_in_both = index < counts_in_first.size() && finding.occurrences.size() > counts_in_first[index];
      finding.needs_placement = finding.placement && finding.kind != Kind::deadlock && !is_in_both;
    }
  }

  /// The judge may look at any output, so no race may reach one.
  void call_judge(const Model& model, const RacyCells& racy) {
    const Specification every_output;
    const Model whole{schedule_, model.layout, every_output, model.graph, model.witness, model.values};
    if (!racy.empty() && !influence_of(whole, racy, {}, racy).outputs.empty()) {
      throw Undecided("a race may change an output, so the stages cannot be compared");
    }
    judge_(model, *prover_, findings_);
  }

  void check_data(const Model& model, const RaceScan& scan) {
    const RacyCells racy = racy_cells(model.graph, scan);
    report_races(model, scan, racy, *prover_, racy_runs_, findings_);
    const bool looks_behind_races = !racy.empty() && options_.allowed.contains(Kind::race);
    report_undefined_reads(model, racy, looks_behind_races, deadline_, findings_);
    if (judge_) return call_judge(model, racy);
    if (model.specification.outputs().empty()) return;

    const std::vector<CellId> unsettled =
        racy.empty() ? std::vector<CellId>() : influence_of(model, racy, {}, racy).outputs;
    if (!looks_behind_races || unsettled.empty()) {
      report_wrong_sums(model, unsettled, !racy.empty(), *prover_, findings_);
      return;
    }
    OtherRun other = racy_runs_.find(model, unsettled,
                                     [&](CellId cell) { return *model.specification.sum_for(cell, model.layout); });
    if (other.outcome != RunAnswer::Outcome::always_right) {
      result_.reason = "an allowed race can change an output, so the sums are not proved";
    }
    const Witness run =
        other.order.empty() ? model.witness : Witness(std::move(other.order), model.graph.events.size());
    const Values values(model.graph, run);
    report_wrong_sums({schedule_, model.layout, model.specification, model.graph, run, values}, {}, true, *prover_,
                      findings_);
  }

  const Schedule& schedule_;
  const CheckOptions& options_;
  OutputJudge judge_;
  Deadline deadline_;
  RacyRuns racy_runs_;
  std::unique_ptr<Prover> prover_;
  Findings findings_;
  Result result_;
};

}  // namespace

Result check(const Schedule& schedule, const CheckOptions& options, const OutputJudge& judge) {
  return Checker(schedule, options, Deadline(options.timeout_seconds), judge).run();
}

Result check_file(const std::string& path, const CheckOptions& options) {
  return guarded(path, [&] {
    const Deadline deadline(options.timeout_seconds);
    if (options.on_stage) options.on_stage("reading");
    const Schedule schedule = read_xml(read_file(path));
    return Checker(schedule, options, deadline).run();
  });
}

}  // namespace chunkproof
