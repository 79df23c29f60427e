#include "tools/shrink/shrink.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "formats/msccl/program.hpp"
#include "formats/msccl/reader.hpp"
#include "formats/msccl/runtime.hpp"
#include "ir/format.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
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
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const Kind other : kinds) names.emplace_back(kind_names[other]);
  throw InputError(fmt::format("it has no error of the kind {}, only {}", kind_names[*kind], listed(names)));
}

std::string quiet_options_for(Kind kept, const Result& result, const CheckOptions& options) {
  std::vector<std::string> allowed;
  for (const Kind kind : kinds_of_error(result)) {
    if (kind != kept && is_wrong_sum(kind)) allowed.push_back(fmt::format("--allow {}", kind_names[kind]));
  }
  const bool needs_goal = is_wrong_sum(kept) || options.collective || options.mapping;
  return allowed.empty() || needs_goal ? join(allowed, " ") : "--collective none";
}

Shrunk shrink_schedule(const std::string& text, const ShrinkOptions& options) {
  const Deadline deadline(options.check.timeout_seconds);
  if (!msccl::format().recognises(text)) throw InputError("shrink takes MSCCL XML, and this is an MSCCL++ plan");
  msccl::Schedule schedule = msccl::read_xml(text);
  Result verdict = check::check_program(msccl::ScheduleProgram(schedule), options.check);
  if (verdict.verdict != Verdict::violated) return {std::move(verdict)};
  // A few of the steps may fit the other placement better, so the excerpt names the one that was chosen.
  if (!has_placement(schedule, options.check.runtime))
    schedule.in_place = verdict.subject->placements.front() == Placement::in_place;

  if (options.check.on_stage) options.check.on_stage("taking out steps");
  const Outline outline(schedule);
  const Target target(outline, chosen_error(verdict, options.kind));
  const Quotation quotation{text, target.quoted_line()};
  const Reduction reduction = reduce(outline, target, quotation, options.check, deadline);
  const Excerpt& excerpt = reduction.excerpt;

  Shrunk shrunk{.xml = excerpt_text(outline, excerpt, quotation),
                .original_steps = outline.size(),
                .candidates_tried = reduction.candidates_tried,
                .is_finished = reduction.is_finished};
  shrunk.result = check::check_program(msccl::ScheduleProgram(msccl::read_xml(*shrunk.xml)), options.check);
  const std::optional<std::size_t> kept = target.find_in(shrunk.result, excerpt);
  if (!kept) throw Undecided("the shrunk schedule was not confirmed to have the finding, so nothing was written");
  shrunk.kept = *kept;
  shrunk.quiet_options = quiet_options_for(target.finding().kind, shrunk.result, options.check);
  for_each_step(excerpt.schedule, [&](StepRef ref, const msccl::Step& step) {
    const Outline::Entry& origin = outline[excerpt.origins.at(ref)];
    shrunk.steps.push_back({ref, step.type, origin.ref, origin.step->type, step.position.line});
  });
  return shrunk;
}

}  // namespace

Shrunk shrink_file(const std::string& path, const std::string& output, const ShrinkOptions& options) {
  Shrunk shrunk;
  shrunk.result = guarded(path, [&] {
    shrunk = shrink_schedule(read_file(path), options);
    return shrunk.result;
  });
  if (shrunk.xml) shrunk.result.file = output;
  return shrunk;
}

}  // namespace chunkproof::shrink
