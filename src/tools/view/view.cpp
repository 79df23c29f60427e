#include "tools/view/view.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "core/verdict.hpp"
#include "formats/msccl/program.hpp"
#include "formats/mscclpp/program.hpp"
#include "support/files.hpp"
#include "tools/view/outline.hpp"
#include "tools/view/recorder.hpp"

namespace chunkproof::view {
namespace {

/// A step's box and what a run shows besides cells (FIFOs, counters) are each format's own.
template <class Visit>
auto with_syntax_of(const Program& program, Visit&& visit) {
  if (const auto* xml = dynamic_cast<const msccl::ScheduleProgram*>(&program)) return visit(xml->schedule());
  if (const auto* json = dynamic_cast<const mscclpp::PlanProgram*>(&program)) return visit(json->plan());
  throw Undecided(fmt::format("the viewer does not draw the format of this {}", program.noun()));
}

Run run_of(const Program& program, CheckOptions options, const Script& script, Budget& budget) {
  if (script.placement) options.placement = script.placement;
  Subject subject;
  Findings reported_already;
  const std::unique_ptr<Task> task = program.prepare(options, subject, reported_already);
  std::unique_ptr<Instance> instance;
  if (task) {
    Setting setting = task->settings(Task::Sample::simplest).front();
    if (script.setting != nullptr) setting = script.setting->setting(setting.placement);
    instance = task->instance(setting, reported_already);
  }
  if (!instance) throw Undecided(fmt::format("the {} cannot run as it is", program.noun()));
  return with_syntax_of(program, [&](const auto& syntax) { return record_run(syntax, *instance, script, budget); });
}

void add_runs(const Program& program, const Result& result, CheckOptions options, Budget& budget, View& view) {
  if (result.subject && result.subject->root) options.root = result.subject->root;
  if (result.bounds.max_bytes) options.max_bytes = result.bounds.max_bytes;
  // What stops a recording becomes a note, since the verdict stands without it.
  const auto add = [&](const Script& script) -> Maybe<RunId> {
    const auto failure =
        failure_of(result.file, [&] { view.runs.push_back(run_of(program, options, script, budget)); });
    if (!failure) return RunId(view.runs.size() - 1);
    const std::string note = fmt::format("A run is left out: {}.", failure->reason);
    if (std::ranges::count(view.notes, note) == 0) view.notes.push_back(note);
    return {};
  };
  for (std::size_t index = 0; index < result.findings.size(); ++index) {
    const Finding& finding = result.findings[index];
    if (!finding.counterexample) continue;
    std::vector<RunId>& runs = view.runs_of_finding[index];
    const Counterexample* const setting = &*finding.counterexample;
    if (const Maybe<RunId> run = add({&finding, finding.counterexample->trace, setting, finding.placement}))
      runs.push_back(*run);
    if (runs.empty() || finding.counterexample->other_trace.empty()) continue;
    if (const Maybe<RunId> run = add({&finding, finding.counterexample->other_trace, setting, finding.placement}))
      runs.push_back(*run);
  }
  const std::optional<Simulation>& simulated = result.simulation;
  view.plain_run =
      add(simulated ? Script{nullptr, simulated->run.trace, &simulated->run, simulated->placement} : Script());
}

/// A page gets passed around, so PTX can have it show source code only, and not whichever file it names.
void add_source_lines(const Result& result, Budget& budget, View& view) {
  const std::set<std::string> extensions{".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".inl", ".py", ".ptx"};
  std::set<std::string> files;
  for (const auto& [key, box] : view.steps) {
    if (!key.plan.empty() || extensions.contains(std::filesystem::path(box.file).extension())) files.insert(box.file);
  }
  for (const std::string& file : files) {
    const auto failure = failure_of(file, [&] { add_lines(file, read_file(file), result, budget, view); });
    if (failure) view.notes.push_back(fmt::format("The lines of {} are left out: {}.", file, failure->reason));
  }
}

View view_of(const Result& result, const ProgramReader& reader, const std::string* text, const CheckOptions& options,
             Budget& budget) {
  View view;
  view.runs_of_finding.resize(result.findings.size());
  view.is_set = result.subject && !result.subject->plans.empty();
  // An invalid file has no steps, and its result says why.
  if (text != nullptr && result.verdict != Verdict::invalid && !view.is_set) {
    const auto failure = failure_of(result.file, [&] {
      const std::unique_ptr<Program> program = reader.read(*text, result.file);
      // A launch has too many threads to draw, so the steps of its findings are all that it shows.
      if (program->has_threads()) return;
      const auto draw = [&](const auto& syntax) { return outline(syntax, *text, result, budget, view); };
      if (with_syntax_of(*program, draw)) add_runs(*program, result, options.for_file(result.file), budget, view);
    });
    if (failure) view.notes.push_back(fmt::format("Steps are left out: {}.", failure->reason));
  }
  add_shown_steps(result, view);
  if (text != nullptr) add_lines("", *text, result, budget, view);
  add_source_lines(result, budget, view);
  return view;
}

}  // namespace

std::optional<CellId> Run::main_cell() const {
  const auto weight = [](const Cell& cell) {
    return std::tuple(cell.is_marked, cell.ends_wrong, !cell.expected.empty(), cell.is_output);
  };
  const auto best = std::ranges::max_element(cells, {}, weight);
  return best == cells.end() ? std::nullopt : std::optional(CellId(best - cells.begin()));
}

std::string Sources::read(const std::string& path) {
  std::string text = read_file(path);
  const std::scoped_lock lock(mutex_);
  texts_.try_emplace(path, text);
  return text;
}

std::vector<View> views_of(const std::vector<Result>& results, const ProgramReader& reader, const Sources& sources,
                           const CheckOptions& options, Budget budget) {
  std::vector<View> views(results.size());
  for (const bool takes_violated : {true, false}) {
    for (std::size_t index = 0; index < results.size(); ++index) {
      if ((results[index].verdict == Verdict::violated) != takes_violated) continue;
      views[index] = view_of(results[index], reader, sources.text_of(results[index].file), options, budget);
    }
  }
  return views;
}

}  // namespace chunkproof::view
