#include "tools/view/view.hpp"

#include <algorithm>
#include <tuple>

#include "core/verdict.hpp"
#include "formats/msccl/program.hpp"
#include "formats/mscclpp/program.hpp"
#include "ir/format.hpp"
#include "tools/view/outline.hpp"
#include "tools/view/recorder.hpp"

namespace chunkproof::view {
namespace {

template <class Visit>
void with_syntax_of(const Program& program, Visit&& visit) {
  if (const auto* xml = dynamic_cast<const msccl::ScheduleProgram*>(&program)) visit(xml->schedule());
  if (const auto* json = dynamic_cast<const mscclpp::PlanProgram*>(&program)) visit(json->plan());
}

class RunMaker {
 public:
  RunMaker(const Program& program, const Result& result, CheckOptions options, Budget& budget, View& view)
      : program_(program), result_(result), options_(std::move(options)), budget_(budget), view_(view) {
    if (result.subject && result.subject->root) options_.root = result.subject->root;
    if (result.bounds.max_bytes) options_.max_bytes = result.bounds.max_bytes;
  }

  void add_runs() {
    for (std::size_t index = 0; index < result_.findings.size(); ++index) {
      const Finding& finding = result_.findings[index];
      if (!finding.counterexample) continue;
      std::vector<RunId>& runs = view_.runs_of_finding[index];
      if (const Maybe<RunId> run = add({&finding, finding.counterexample->trace})) runs.push_back(*run);
      if (runs.empty() || finding.counterexample->other_trace.empty()) continue;
      if (const Maybe<RunId> run = add({&finding, finding.counterexample->other_trace})) runs.push_back(*run);
    }
    view_.plain_run = add({});
  }

 private:
  /// What stops a recording becomes a note, since the verdict stands without it.
  Maybe<RunId> add(const Script& script) {
    CheckOptions options = options_;
    if (script.finding != nullptr) options.placement = script.finding->placement;
    const Result outcome = guarded(result_.file, [&] {
      with_syntax_of(program_,
                     [&](const auto& held) { view_.runs.push_back(record_run(held, options, script, budget_)); });
      return Result{};
    });
    if (outcome.reason.empty()) return RunId(view_.runs.size() - 1);
    const std::string note = fmt::format("A run is left out: {}.", outcome.reason);
    if (std::ranges::count(view_.notes, note) == 0) view_.notes.push_back(note);
    return {};
  }

  const Program& program_;
  const Result& result_;
  CheckOptions options_;
  Budget& budget_;
  View& view_;
};

View view_of(const Result& result, const ProgramReader& reader, const std::string* text, const CheckOptions& options,
             Budget& budget) {
  View view;
  view.runs_of_finding.resize(result.findings.size());
  // An invalid file has no steps, and its result says why.
  if (text != nullptr && result.verdict != Verdict::invalid) {
    const Result outcome = guarded(result.file, [&] {
      const std::unique_ptr<Program> program = reader.read(*text);
      with_syntax_of(*program, [&](const auto& held) {
        if (outline(held, *text, result, budget, view)) RunMaker(*program, result, options, budget, view).add_runs();
      });
      return Result{};
    });
    if (!outcome.reason.empty()) view.notes.push_back(fmt::format("Steps are left out: {}.", outcome.reason));
  }
  add_shown_steps(result, view);
  if (text != nullptr) add_lines(*text, result, budget, view);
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
