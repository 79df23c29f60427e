#include "tools/why/why.hpp"

#include <algorithm>

#include "analysis/counters.hpp"
#include "check/check.hpp"
#include "core/verdict.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/lowering.hpp"
#include "formats/msccl/narrator.hpp"
#include "formats/msccl/task.hpp"
#include "formats/mscclpp/calls.hpp"
#include "formats/program_reader.hpp"
#include "support/files.hpp"
#include "tools/why/derivation.hpp"
#include "tools/why/ordering.hpp"
#include "tools/why/question.hpp"

namespace chunkproof {
namespace {

class Answerer {
 public:
  Answerer(const Program& program, const WhyQuestion& question, const CheckOptions& options)
      : program_(program), question_(question), options_(options), deadline_(options.timeout_seconds) {}

  Answer run() && {
    const Plan* const plan = std::get_if<Plan>(&program_);
    if (plan != nullptr ? ask(*plan) : ask(std::get<Schedule>(program_))) return std::move(answer_);
    Result result{.reason = "an allowed finding leaves no run to explain"};
    conclude(result, std::move(findings_), options_);
    if (result.verdict == Verdict::violated) result.summary = "these errors leave no run to explain";
    return {std::move(result)};
  }

 private:
  bool ask(const Schedule& schedule) {
    const std::optional<Task> task = prepare(schedule, options_, subject_, findings_);
    if (!task) return false;
    for (const Layout& layout : task->layouts) {
      const EventGraph graph = lower(schedule, task->wiring, layout);
      const Witness run(graph, graph.edges);
      const ScheduleNarrator narrator(schedule, layout);
      if (&layout == task->layouts.data()) note_hangs(schedule, layout, graph, run);
      if (question_.chunk) {
        derive_chunk({narrator, layout, task->specification(layout), graph, run, Values(graph, run)});
        continue;
      }
      const auto [one, other] = named_steps(graph, [&](EventId event) {
        return graph[event].kind != EventKind::join || schedule.step(graph.step(event)).lanes() == 0;
      });
      // Placement changes no edge, but a race may need one placement.
      Ordering ordering = order_of(narrator, layout, graph, run, one, other);
      if (!answer_.ordering || (ordering.race && !answer_.ordering->race)) answer_.ordering = std::move(ordering);
    }
    return true;
  }

  void note_hangs(const Schedule& schedule, const Layout& layout, const EventGraph& graph, const Witness& run) {
    Findings found;
    Bounds bounds;
    check_deadlocks(schedule, layout, graph, run, options_, *make_graph_prover(deadline_), found, bounds);
    for (const Finding& hang : found.all()) {
      if (hang.severity != Severity::error) continue;
      answer_.notes.push_back(fmt::format("check finds a deadlock: {}{}", hang.message,
                                          run.is_complete() ? "; this answer takes FIFOs to be unbounded" : ""));
    }
  }

  bool ask(const Plan& plan) {
    std::optional<PlanTask> task = prepare(plan, options_, subject_, findings_);
    if (!task) return false;
    if (question_.chunk && subject_.root) task->root = *check(program_, options_).subject->root;
    const std::vector<std::int64_t> sizes = telling_sizes(plan, task->sizes);
    const std::int64_t size = question_.chunk ? sizes.front() : sizes.back();
    const PlanCalls calls(plan, *task, CallSizes(question_.chunk ? 1 : calls_checked, size), deadline_, findings_);
    if (!calls.can_run()) return false;
    if (sizes.size() > 1) answer_.notes.push_back(fmt::format("this is for chunks of {} bytes", size));
    const bool is_fixed = calls.graph().matching_is_fixed();
    if (!is_fixed) answer_.notes.emplace_back("runs differ in which signal ends which wait; this shows one matching");
    const EventGraph graph = with_matching_of(calls.graph(), calls.run());
    const Layout& layout = calls.execution().layout;
    if (question_.chunk) {
      derive_chunk(
          {calls.narrator(), layout, task->specification(layout), graph, calls.run(), Values(graph, calls.run())});
      return true;
    }
    const auto [one, other] =
        named_steps(graph, [&](EventId event) { return calls.narrator().move(event).operation != Operation::arrive; });
    Ordering& ordering = answer_.ordering.emplace(order_of(calls.narrator(), layout, graph, calls.run(), one, other));
    const bool is_settled = ordering.runs || is_fixed || wholly_precedes(calls.graph(), calls.run(), one, other) ||
                            wholly_precedes(calls.graph(), calls.run(), other, one);
    if (!is_settled) {
      ordering.relation = Relation::undecided;
      ordering.summary = "the steps are ordered under this matching, and may not be under another";
    }
    return true;
  }

  template <class DoesSomething>
  std::array<StepEvents, 2> named_steps(const EventGraph& graph, DoesSomething does_something) const {
    std::array<StepEvents, 2> steps{
        {{step_named(question_.steps[0], program_)}, {step_named(question_.steps[1], program_)}}};
    if (steps[0].step == steps[1].step) throw InputError("name two different steps");
    for (StepEvents& step : steps) {
      for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
        if (graph.step(event) == step.step && does_something(event)) step.events.push_back(event);
      }
      if (step.events.empty()) throw InputError(step_text(step.step) + " does nothing itself; name another operation");
    }
    return steps;
  }

  void derive_chunk(const Model& model) {
    const std::vector<Location> cells = cells_named(*question_.chunk, model.layout);
    const RaceScan scan =
        model.witness.is_complete() ? scan_for_races(model.graph, model.witness, deadline_) : RaceScan();
    for (const Location cell : cells) answer_.derivations.push_back(derive(model, scan, cell));
  }

  const Program& program_;
  const WhyQuestion& question_;
  const CheckOptions& options_;
  Deadline deadline_;
  Subject subject_;
  Findings findings_;
  Answer answer_;
};

}  // namespace

Answer answer_for_file(const std::string& path, const WhyQuestion& question, const CheckOptions& options) {
  Answer answer{Result()};
  Result result = guarded(path, [&] {
    if (question.steps.size() != (question.chunk ? 0 : 2))
      throw InputError("name two steps as rank:block:step, or one chunk with --chunk");
    const Program program = read_program(read_file(path));
    answer = Answerer(program, question, options).run();
    return answer.obstacle.value_or(Result());
  });
  if (answer.obstacle) answer.obstacle = std::move(result);
  return answer;
}

}  // namespace chunkproof
