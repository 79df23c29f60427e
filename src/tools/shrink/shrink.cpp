#include "tools/shrink/shrink.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "support/time_limit.hpp"
#include "tools/shrink/reduction.hpp"

namespace chunkproof::shrink {
namespace {

std::set<Kind> kinds_of_error(const Result& result) {
  std::set<Kind> kinds;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::error) kinds.insert(finding.kind);
  }
  return kinds;
}

const Finding& chosen_error(const Result& verdict, std::optional<Kind> kind) {
  if (!kind) {
    // A lost wait upsets the loaders too, but its race is what a report is about.
    const auto shown_by_run = std::ranges::find_if(verdict.findings, [](const Finding& finding) {
      return finding.severity == Severity::error && finding.counterexample;
    });
    return shown_by_run == verdict.findings.end() ? verdict.findings.front() : *shown_by_run;
  }
  const std::set<Kind> kinds = kinds_of_error(verdict);
  if (kinds.contains(*kind)) return *std::ranges::find(verdict.findings, *kind, &Finding::kind);
  throw InputError(
      fmt::format("it has no error of the kind {}, only {}", kind_names[*kind], listed(kind_names.of(kinds))));
}

std::string quiet_options_for(Kind kept, const Result& result, const CheckOptions& options) {
  std::vector<std::string> allowed;
  for (const Kind kind : kinds_of_error(result)) {
    if (kind != kept && is_wrong_sum(kind)) allowed.push_back(fmt::format("--allow {}", kind_names[kind]));
  }
  const bool needs_goal = is_wrong_sum(kept) || options.collective || options.mapping;
  return allowed.empty() || needs_goal ? join(allowed, " ") : "--collective none";
}

Shrunk shrink_program(const std::string& path, const ShrinkOptions& options, const ProgramReader& reader) {
  const std::string text = reader.text_of(path);
  std::optional<TimeLimit> limit(std::in_place, options.check.timeout_seconds);
  const std::unique_ptr<Program> program = reader.read(text, path);
  const std::unique_ptr<Editor> editor = editor_of(*program);
  Result verdict = check::check_program(*program, options.check);
  if (verdict.verdict != Verdict::violated) return {std::move(verdict)};

  if (options.check.on_stage) options.check.on_stage("taking out steps");
  Original original{reader, text, *editor, {editor->outline(), chosen_error(verdict, options.kind)}};
  if (!program->names_placement(options.check)) original.placement = verdict.subject->placements.front();
  const Target& target = original.target;
  // What is left when time runs out must still be checked, which takes no longer than the first check did.
  std::optional<double> for_last_check;
  if (const std::optional<double> left = seconds_left()) {
    const double spent = *options.check.timeout_seconds - *left;
    limit.emplace(*left - spent);
    for_last_check = std::min(spent, *left) + seconds_of_grace;
  }
  const auto [excerpt, tried, is_finished] = reduce(original, options.check);
  limit.emplace(for_last_check);

  Shrunk shrunk{.text = excerpt_text(original, excerpt),
                .original_steps = program->step_count(),
                .candidates_tried = tried,
                .is_finished = is_finished};
  CheckOptions last = options.check;
  last.timeout_seconds = for_last_check;
  const std::unique_ptr<Program> written = reader.read(*shrunk.text);
  shrunk.result = check::check_program(*written, last);
  std::optional<std::size_t> kept = target.find_in(shrunk.result, excerpt);
  if (!kept && !is_wrong_sum(target.finding().kind) && !last.collective && !last.mapping) {
    // A check stops at the first size that fails, and the outputs that are no longer computed fail at all.
    shrunk.needs_safety_alone = last.safety_only = true;
    shrunk.result = check::check_program(*written, last);
    kept = target.find_in(shrunk.result, excerpt);
  }
  if (!kept)
    throw Undecided(
        fmt::format("the shrunk {} was not confirmed to have the finding, so nothing was written", program->noun()));
  shrunk.kept = *kept;
  shrunk.quiet_options = quiet_options_for(target.finding().kind, shrunk.result, options.check);
  for (const Outline::Entry& step : excerpt.program->editor()->outline().steps)
    shrunk.steps.push_back({step, target.outline()[excerpt.origins.at(step.ref)]});
  return shrunk;
}

}  // namespace

Shrunk shrink_file(const std::string& path, const std::string& output, const ShrinkOptions& options,
                   const ProgramReader& reader) {
  Shrunk shrunk;
  shrunk.result = guarded(path, [&] {
    shrunk = shrink_program(path, options, reader);
    return shrunk.result;
  });
  if (shrunk.text) shrunk.result.file = output;
  hedge_advice(shrunk.result);
  return shrunk;
}

}  // namespace chunkproof::shrink
