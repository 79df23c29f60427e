#include "tools/why/why.hpp"

#include <algorithm>
#include <utility>

#include "analysis/counters.hpp"
#include "core/verdict.hpp"
#include "programs/editor.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::why {
namespace {

class Answerer {
 public:
  Answerer(const Program& program, const WhyQuestion& question, const CheckOptions& options)
      : program_(program), question_(question), options_(options) {}

  Answer run() && {
    if (ask(program_) || ask_with_stand_ins()) return std::move(answer_);
    Result result{.reason = "an allowed finding leaves no run to explain"};
    conclude(result, std::move(findings_), options_);
    if (result.verdict == Verdict::violated) result.summary = "these errors leave no run to explain";
    hedge_advice(result);
    return {std::move(result)};
  }

 private:
  /// A step without a partner is what many want to ask about, and the rest of the program still runs.
  bool ask_with_stand_ins() {
    std::vector<std::string> unmatched;
    for (const Finding& finding : findings_.all()) {
      if (finding.severity != Severity::error || !stops_analysis(finding)) continue;
      if (finding.kind != Kind::unmatched) return false;
      unmatched.push_back(finding.message);
    }
    const std::unique_ptr<Editor> editor = unmatched.empty() ? nullptr : program_.editor();
    const std::unique_ptr<Program> completed = editor ? editor->with_stand_ins() : nullptr;
    if (!completed) return false;
    for (const std::string& message : unmatched) note("check finds an unmatched step: " + message);
    note("this answer leaves a spare send unread, and has a spare receive wait for ever");
    Findings own = std::exchange(findings_, {});
    if (ask(*completed)) return true;
    findings_ = std::move(own);
    return false;
  }

  /// False if the findings leave no run to explain.
  bool ask(const Program& program) {
    const std::unique_ptr<Task> task = program.prepare(options_, subject_, findings_);
    if (!task) return false;
    using enum Task::Sample;
    const std::vector<std::int64_t> least = task->settings(simplest).front().chunk_bytes;
    const bool size_matters = !least.empty() && least.front() != task->settings(hardest).front().chunk_bytes.front();
    for (const Setting& setting : task->settings(question_.chunk ? simplest : hardest)) {
      const std::unique_ptr<Instance> instance = task->instance(setting, findings_);
      const std::optional<Case> lowered = instance ? instance->lower_for_one_run(findings_) : std::nullopt;
      if (!lowered) return false;
      if (size_matters) note(fmt::format("this is for chunks of {} bytes", setting.chunk_bytes.front()));
      if (!lowered->run_with_holds().is_complete() && &program == &program_) {
        note(fmt::format("check finds a deadlock: {}{}", findings_.all().back().message,
                         lowered->run.is_complete() ? "; this answer takes FIFOs to be unbounded" : ""));
      }
      if (!lowered->graph.matching_is_fixed())
        note("runs differ in which signal ends which wait; this shows one matching");
      const EventGraph matched = analysis::with_matching_of(lowered->graph, lowered->run);
      if (question_.chunk) {
        derive_chunk({instance->narrator(), instance->layout(), instance->specification(), matched, lowered->run,
                      analysis::Values(matched, lowered->run)});
      } else {
        order_steps(*lowered, matched);
      }
    }
    return true;
  }

  /// Placements repeat one another's notes.
  void note(std::string text) {
    if (std::ranges::count(answer_.notes, text) == 0) answer_.notes.push_back(std::move(text));
  }

  void order_steps(const Case& lowered, const EventGraph& matched) {
    const Narrator& narrator = lowered.instance->narrator();
    const auto [one, other] = named_steps(narrator, matched);
    Ordering ordering = order_of(narrator, lowered.instance->layout(), matched, lowered.run, one, other);
    const bool is_settled = ordering.runs || lowered.graph.matching_is_fixed() ||
                            wholly_precedes(lowered.graph, lowered.run, one, other) ||
                            wholly_precedes(lowered.graph, lowered.run, other, one);
    if (!is_settled) {
      ordering.relation = Relation::undecided;
      ordering.summary = "the steps are ordered under this matching, and may not be under another";
    }
    // Placement changes no edge, but a race may need one placement.
    if (!answer_.ordering || (ordering.race && !answer_.ordering->race)) answer_.ordering = std::move(ordering);
  }

  std::array<StepEvents, 2> named_steps(const Narrator& narrator, const EventGraph& graph) const {
    std::array<StepEvents, 2> steps{
        {{step_named(question_.steps[0], program_)}, {step_named(question_.steps[1], program_)}}};
    if (steps[0].step == steps[1].step) throw InputError("name two different steps");
    for (StepEvents& step : steps) {
      for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
        if (graph.step(event) == step.step && narrator.does_something(graph, event)) step.events.push_back(event);
      }
      if (step.events.empty()) throw InputError(step_text(step.step) + " does nothing itself; name another operation");
    }
    return steps;
  }

  void derive_chunk(const obligations::Model& model) {
    const std::vector<Location> cells = cells_named(*question_.chunk, model.layout);
    const analysis::RaceScan scan =
        model.run.is_complete() ? analysis::scan_for_races(model.graph, model.run) : analysis::RaceScan();
    for (const Location cell : cells) answer_.derivations.push_back(derive(model, scan, cell));
  }

  const Program& program_;
  const WhyQuestion& question_;
  const CheckOptions& options_;
  Subject subject_;
  Findings findings_;
  Answer answer_;
};

}  // namespace

Answer answer_for_file(const ProgramReader& reader, const std::string& path, const WhyQuestion& question,
                       const CheckOptions& options) {
  Answer answer;
  const std::optional<Result> failure = failure_of(path, [&] {
    if (question.steps.size() != (question.chunk ? 0 : 2))
      throw InputError("name two steps as rank:block:step, or one chunk with --chunk");
    const TimeLimit limit(options.timeout_seconds);
    answer = Answerer(*reader.load(path), question, options).run();
    if (answer.obstacle) answer.obstacle->file = path;
  });
  return failure ? Answer{failure} : answer;
}

}  // namespace chunkproof::why
