#include "property/judges.hpp"

#include <algorithm>

#include "analysis/credits.hpp"
#include "analysis/slices.hpp"
#include "encodings/solver.hpp"
#include "formats/msccl/instance.hpp"
#include "formats/msccl/task.hpp"
#include "harness/checking.hpp"
#include "oracle/explore.hpp"
#include "report/report.hpp"

namespace chunkproof::property {
namespace {

enum class Outcome : std::uint8_t { no_run, always_right, wrong_output, too_hard };
constexpr std::size_t most_states = 2'000;
/// The whole question is cubic in these.
constexpr int most_stores_to_a_cell = 24;
constexpr unsigned effort = 20'000'000;

Outcome outcome_of(const RunQuery& query) {
  using encodings::Status;
  const Status has_run = encodings::find_run(query, effort, {}).status;
  if (has_run != Status::sat) return has_run == Status::unsat ? Outcome::no_run : Outcome::too_hard;
  const Status goes_wrong = query.outputs.empty() ? Status::unsat : encodings::find_wrong_run(query, effort, {}).status;
  if (goes_wrong == Status::unknown) return Outcome::too_hard;
  return goes_wrong == Status::sat ? Outcome::wrong_output : Outcome::always_right;
}

class Panel {
 public:
  Panel(const Trial& subject, Judgement& judgement)
      : schedule_(subject.schedule), options_(subject.options), judgement_(judgement) {}

  void run() {
    Subject subject;
    Findings findings;
    task_ = prepare(schedule_, options_, subject, findings);
    if (!task_) {
      compare_engines();
      return;
    }
    for (const Layout& layout : task_->layouts) {
      options_.placement = layout.placement();
      judge_placement(layout, compare_engines());
    }
  }

 private:
  void agree(bool one, bool other, const char* on_what) {
    if (one != other && judgement_.disagreement.empty()) judgement_.disagreement = on_what;
  }

  Result check_with(Engine engine, std::set<Kind> allowed = {}) const {
    CheckOptions options = options_;
    options.engine = engine;
    options.allowed = std::move(allowed);
    return harness::check(schedule_, options);
  }

  Result compare_engines() {
    Result smt = check_with(Engine::smt);
    Result graph = check_with(Engine::graph);
    graph.engine = smt.engine;
    agree(report::json_report({smt}) == report::json_report({graph}), true, "the two engines, on their reports");
    const std::vector<std::string> labels = labels_of(smt);
    judgement_.labels.insert(judgement_.labels.end(), labels.begin(), labels.end());
    return smt;
  }

  std::optional<oracle::Possibilities> explore(const Layout& layout, const Fifos& fifos) {
    const auto found = oracle::explore(schedule_, layout, task_->specification(layout), fifos, most_states);
    if (!found) judgement_.labels.emplace_back("too large for the interpreter");
    return found;
  }

  Outcome ask_whole_question(const EventGraph& graph, const Fifos& fifos,
                             const std::vector<analysis::Demand>& demands) {
    std::vector<EventId> events;
    std::vector<int> stores(graph.cell_count);
    for (const Event& event : graph.events) {
      events.emplace_back(events.size());
      if (event.kind == EventKind::store) ++stores[event.cell->index()];
    }
    const bool is_large = !demands.empty() && std::ranges::max(stores) > most_stores_to_a_cell;
    const Outcome outcome =
        is_large ? Outcome::too_hard
                 : outcome_of(analysis::run_slice(graph, analysis::with_credits(graph, fifos), events, demands));
    if (outcome == Outcome::too_hard) judgement_.labels.emplace_back("too large for the whole question");
    return outcome;
  }

  /// Tries each split of the range by itself, where the engines reason about which ones matter.
  void judge_hangs(const Layout& layout, const EventGraph& graph, const Result& fast) {
    std::int32_t widest = 1;
    for_each_step(schedule_,
                  [&](StepRef /*ref*/, const msccl::Step& step) { widest = std::max(widest, step.lanes()); });
    const msccl::SizeRange range = size_range(schedule_, options_.max_bytes, options_.runtime);
    const msccl::Splitting splitting(schedule_, options_.runtime);
    bool hangs = false;
    for (std::int32_t split = std::min(widest, splitting.split_at(range.most));
         split <= std::min(widest, splitting.split_at(range.least)); ++split) {
      const Fifos fifos{slots_for(schedule_, options_), split};
      const Outcome whole = ask_whole_question(graph, fifos, {});
      if (whole == Outcome::too_hard) return;
      hangs = hangs || whole == Outcome::no_run;
      if (const auto runs = explore(layout, fifos)) {
        agree(runs->hang, whole == Outcome::no_run, "the interpreter and the whole question, on a hang");
      }
    }
    agree(hangs, reports(fast, {Kind::deadlock}), "the engines and the whole question, on a hang");
  }

  void judge_placement(const Layout& layout, const Result& fast) {
    const EventGraph graph = lower(schedule_, task_->wiring, layout);
    judge_hangs(layout, graph, fast);

    const Specification specification = task_->specification(layout);
    const std::vector<analysis::Demand> demands = analysis::demands_of(specification, layout);
    const Outcome whole = ask_whole_question(graph, {}, demands);
    if (whole == Outcome::no_run) return;
    const bool has_race = reports(fast, {Kind::race});
    const Result behind_races = has_race ? check_with(Engine::graph, {Kind::race}) : fast;
    if (whole != Outcome::too_hard) {
      agree(whole == Outcome::wrong_output, reports_wrong_sum(behind_races),
            "the engines and the whole question, on a wrong output");
    }

    const auto runs = explore(layout, {});
    if (!runs) return;
    if (whole != Outcome::too_hard && std::ranges::count(judgement_.labels, before_all_judges) == 0)
      judgement_.labels.emplace_back(before_all_judges);
    agree(runs->hang, false, "the interpreter and the whole question, on a hang with unbounded FIFOs");
    agree(runs->race, has_race, "the engines and the interpreter, on a race");
    agree(runs->wrong_output, reports_wrong_sum(behind_races), "the engines and the interpreter, on a wrong output");
    agree(runs->undefined_read, reports(behind_races, {Kind::read_before_write}),
          "the engines and the interpreter, on an undefined read");
    const bool all_harmless = std::ranges::all_of(fast.findings, [](const Finding& finding) {
      return finding.kind != Kind::race || finding.reaches_output == Reach::no;
    });
    const bool some_harmful = std::ranges::any_of(fast.findings, [](const Finding& finding) {
      return finding.kind == Kind::race && finding.reaches_output == Reach::yes;
    });
    if (!demands.empty() && (all_harmless || some_harmful)) {
      agree(runs->outputs_vary, some_harmful, "the engines and the interpreter, on whether a race reaches an output");
    }
  }

  const msccl::Schedule& schedule_;
  CheckOptions options_;
  Judgement& judgement_;
  std::optional<msccl::ScheduleTask> task_;
};

}  // namespace

bool reports(const Result& result, std::initializer_list<Kind> kinds) {
  return std::ranges::any_of(result.findings, [&](const Finding& finding) {
    return finding.severity != Severity::note && std::ranges::count(kinds, finding.kind) > 0;
  });
}

bool reports_wrong_sum(const Result& result) {
  return reports(result, {Kind::lost, Kind::duplicated, Kind::foreign});
}

std::vector<std::string> labels_of(const Result& result) {
  std::set<std::string_view> labels{verdict_names[result.verdict]};
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::error) labels.insert(kind_names[finding.kind]);
    if (finding.from_bytes) labels.insert("fault that depends on size");
  }
  return {labels.begin(), labels.end()};
}

Judgement guarded(const std::function<void(Judgement&)>& fill) {
  Judgement judgement;
  try {
    fill(judgement);
  } catch (const InternalError& error) {
    judgement.disagreement = fmt::format("a guard: \"{}\" does not hold", error.what());
  }
  return judgement;
}

Judgement judge(const Trial& subject) {
  return guarded([&](Judgement& judgement) { Panel(subject, judgement).run(); });
}

}  // namespace chunkproof::property
