#include "formats/msccl/runtime_findings.hpp"

#include <algorithm>

#include "formats/msccl/loader_rules.hpp"

namespace chunkproof::msccl {
namespace {

void note_which_runtimes_load(const Schedule& schedule, Findings& findings) {
  // Runtimes with the same answer share a clause; the empty answer is "loads it".
  std::vector<std::pair<std::string, std::vector<std::string>>> answers;
  for (const Runtime runtime : {Runtime::msccl, Runtime::rccl, Runtime::azure}) {
    const std::vector<Refusal> refused = refusals(schedule, runtime);
    const std::string answer = refused.empty() ? "" : refused.front().what;
    auto same = std::ranges::find_if(answers, [&](const auto& known) { return known.first == answer; });
    if (same == answers.end()) same = answers.insert(answer.empty() ? answers.begin() : answers.end(), {answer, {}});
    same->second.emplace_back(runtime_names[runtime]);
  }
  std::vector<std::string> clauses;
  clauses.reserve(answers.size());
  for (const auto& [answer, runtimes] : answers) {
    clauses.push_back(answer.empty()
                          ? "loads on " + listed(runtimes)
                          : fmt::format("{} refuse{} {}", listed(runtimes), runtimes.size() == 1 ? "s" : "", answer));
  }
  findings.add({.kind = Kind::runtimes, .severity = Severity::note, .message = join(clauses, "; ")});
}

}  // namespace

void note_what_was_skipped(const Schedule& schedule, const CheckOptions& options, Findings& findings) {
  const auto note = [&](Kind kind, std::string_view cause, const Occurrence& occurrence, const std::string& message,
                        std::uint32_t line) {
    findings.add(kind, cause, occurrence,
                 [&] { return Finding{.severity = Severity::note, .message = message, .line = line}; });
  };
  for (const Oddity& oddity : schedule.oddities) {
    if (oddity.effect == Oddity::Effect::ignored) {
      note(Kind::ignored_text, oddity.what, {}, oddity.what + " is ignored", oddity.line);
    } else if (oddity.effect == Oddity::Effect::copy_element) {
      note(Kind::ignored_text, oddity.what, {}, "<copy> elements do nothing, here as in every runtime", oddity.line);
    }
  }
  for (const Gpu& gpu : schedule.gpus) {
    if (gpu.position.line != 0 || schedule.position.line == 0) continue;
    note(Kind::assumed, "gpu", {gpu.rank}, fmt::format("rank {} has no <gpu> element, so it does nothing", gpu.rank),
         schedule.position.line);
  }
  if (!options.runtime && !options.placement && schedule.collective == "alltoall" &&
      allowed_placements(schedule, std::nullopt).back() == Placement::in_place) {
    findings.add({.kind = Kind::assumed,
                  .severity = Severity::note,
                  .message = "the file is checked in place, as it says, but msccl runs every alltoall out of place; "
                             "see --runtime msccl",
                  .line = schedule.position.line});
  }
  if (options.runtime == Runtime::msccl && schedule.max_bytes == 0) {
    note(Kind::assumed, "range", {},
         "msccl never selects a file with maxBytes=\"0\" unless its config file gives a range", schedule.position.line);
  }
}

void report_runtime_refusals(const Schedule& schedule, std::optional<Runtime> runtime, Findings& findings) {
  if (!runtime) return note_which_runtimes_load(schedule, findings);
  for (const Refusal& refusal : refusals(schedule, *runtime)) {
    findings.add(Kind::runtime_limit, refusal.rule, refusal.step ? Occurrence::at(*refusal.step) : Occurrence{}, [&] {
      Finding finding{.message = fmt::format("{} refuses {}", runtime_names[*runtime], refusal.what),
                      .advice = refusal.advice,
                      .line = refusal.line};
      if (refusal.step) finding.steps = {shown(schedule, *refusal.step, "is the first such step")};
      return finding;
    });
  }
}

}  // namespace chunkproof::msccl
