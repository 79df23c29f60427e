#include "check/check.hpp"

#include "check/inquiry.hpp"
#include "core/needs.hpp"
#include "core/verdict.hpp"
#include "formats/msccl/coverage.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/lowering.hpp"
#include "formats/msccl/narrator.hpp"
#include "formats/msccl/task.hpp"
#include "formats/mscclpp/check_plan.hpp"

namespace chunkproof {
namespace {

class Checker {
 public:
  Checker(const Schedule& schedule, Inquiry& inquiry)
      : schedule_(schedule), inquiry_(inquiry), options_(inquiry.options), findings_(inquiry.findings) {}

  void decide() {
    const std::optional<Task> task = prepare(schedule_, options_, inquiry_.result.subject.emplace(), findings_);
    if (!task) throw Undecided("an allowed finding leaves the schedule without a meaning to check");
    std::optional<Witness> witness;
    for (const Layout& layout : task->layouts) {
      const Specification specification = task->specification(layout);
      inquiry_.begin("building the event graph");
      const EventGraph graph = lower(schedule_, task->wiring, layout);
      ensure(graph.matching_is_fixed(), "the three fast obligations are used only where matching is fixed");
      // Placement changes cells and no edge, so one run and one search for cycles serve both.
      if (!witness) {
        witness.emplace(graph, graph.edges);
        inquiry_.begin("looking for wait cycles");
        if (!check_deadlocks(schedule_, layout, graph, *witness, options_, *inquiry_.prover, findings_,
                             inquiry_.result.bounds)) {
          throw Undecided("no run ends, so the allowed deadlock leaves races and sums undecided");
        }
      }
      inquiry_.begin("looking for races");
      const RaceScan scan = inquiry_.prover->find_races(graph, *witness);
      inquiry_.begin("comparing sums");
      const Values values(graph, *witness);
      std::vector<std::size_t> counts_before;
      for (const Finding& finding : findings_.all()) counts_before.push_back(finding.occurrences.size());
      inquiry_.check_data({ScheduleNarrator(schedule_, layout), layout, specification, graph, *witness, values}, scan,
                          findings_);
      if (&layout != task->layouts.data()) mark_faults_of_one_placement(counts_before);
    }
    inquiry_.require_specification(
        *task, schedule_.collective.empty() ? "a file without coll" : "coll=" + in_quotes(schedule_.collective));
    inquiry_.result.covers = coverage_of(schedule_, options_, inquiry_.result.bounds);
    inquiry_.result.needs = needs_of(schedule_);
  }

 private:
  void mark_faults_of_one_placement(const std::vector<std::size_t>& counts_in_first) {
    for (std::size_t index = 0; index < findings_.all().size(); ++index) {
      Finding& finding = findings_.all()[index];
      const bool is_in_both = index < counts_in_first.size() && finding.occurrences.size() > counts_in_first[index];
      finding.needs_placement = finding.placement && finding.kind != Kind::deadlock && !is_in_both;
    }
  }

  const Schedule& schedule_;
  Inquiry& inquiry_;
  const CheckOptions& options_;
  Findings& findings_;
};

Result check_schedule(const Schedule& schedule, const CheckOptions& options, const Deadline& deadline,
                      const OutputJudge& judge) {
  Inquiry inquiry(schedule.step_count(), options, deadline, judge);
  inquiry.result.assumptions = {"flags order memory", "all blocks are resident",
                                "the operator is associative and commutative", "the runtime itself is right"};
  return inquiry.conclude([&] { Checker(schedule, inquiry).decide(); });
}

Result check_program(const Program& program, const CheckOptions& options, const Deadline& deadline,
                     const OutputJudge& judge) {
  const Plan* plan = std::get_if<Plan>(&program);
  return plan != nullptr ? check_plan(*plan, options, deadline, judge)
                         : check_schedule(std::get<Schedule>(program), options, deadline, judge);
}

}  // namespace

Result check(const Schedule& schedule, const CheckOptions& options, const OutputJudge& judge) {
  return check_schedule(schedule, options, Deadline(options.timeout_seconds), judge);
}

Result check(const Program& program, const CheckOptions& options, const OutputJudge& judge) {
  return check_program(program, options, Deadline(options.timeout_seconds), judge);
}

Result check_file(const std::string& path, const CheckOptions& options, const ProgramLoader& load) {
  return guarded(path, [&] {
    const Deadline deadline(options.timeout_seconds);
    if (options.on_stage) options.on_stage("reading");
    const Program program = load(path);
    return check_program(program, options, deadline, {});
  });
}

}  // namespace chunkproof
