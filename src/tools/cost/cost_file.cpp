#include "tools/cost/cost_file.hpp"

#include <algorithm>

#include "core/verdict.hpp"
#include "cost/estimate.hpp"
#include "cost/plan_estimate.hpp"
#include "formats/msccl/program.hpp"
#include "formats/mscclpp/program.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::cost {
namespace {

void note_sizes_out_of_range(const msccl::SizeRange& range, const CostRequest& request, Findings& findings) {
  std::vector<std::string> outside;
  for (const std::uint64_t bytes : request.sizes) {
    if (bytes < range.least || bytes > range.most.value_or(bytes)) outside.push_back(byte_size_text(bytes));
  }
  if (outside.empty()) return;
  findings.add(
      {.kind = Kind::assumed,
       .severity = Severity::note,
       .message = fmt::format("no runtime would choose this file at {}: its range is from {} {}", listed(outside, "or"),
                              byte_size_text(range.least), range.most ? "to " + byte_size_text(*range.most) : "on")});
}

/// Both are false if some size has no cost.
bool add_sizes(const msccl::Schedule& schedule, const CostRequest& request, FileCost& file, Findings& findings) {
  const Estimator estimator(schedule, request.topology, request.options);
  file.result.subject = estimator.subject();
  file.protocol = schedule.protocol;
  for (const Finding& finding : estimator.findings()) {
    if (finding.kind != Kind::runtimes) findings.add(finding);
  }
  if (!estimator.can_run()) return false;
  for (const std::uint64_t bytes : request.sizes) file.sizes.push_back({bytes, estimator.cost(bytes, request.detail)});
  const auto hang = std::ranges::find_if(file.sizes, [](const FileCost::AtSize& size) { return !size.cost; });
  if (hang != file.sizes.end()) {
    findings.add(estimator.explain_hang(hang->bytes));
    if (request.options.allowed.contains(Kind::deadlock)) file.result.reason = "a call that hangs has no cost";
  }
  note_sizes_out_of_range(size_range(schedule, request.options.max_bytes, request.options.runtime), request, findings);
  return hang == file.sizes.end();
}

/// Only the first size that hangs is explained, since the others mostly repeat it.
bool add_sizes(const mscclpp::Plan& plan, const CostRequest& request, FileCost& file, Findings& findings) {
  file.is_plan = true;
  file.protocol = protocol_of(plan);
  const std::optional<mscclpp::PlanTask> task = prepare(plan, request.options, file.result.subject.emplace(), findings);
  if (!task) return false;
  const PlanEstimator estimator(*task, request.topology);
  bool has_all = true;
  for (const std::uint64_t bytes : request.sizes) {
    Findings obstacles;
    file.sizes.push_back({bytes, estimator.cost(bytes, request.detail, obstacles)});
    if (file.sizes.back().cost) continue;
    const bool hangs = obstacles.all().front().kind == Kind::deadlock;
    if (has_all || !hangs) {
      for (Finding& finding : std::move(obstacles).take()) findings.add(std::move(finding));
    }
    has_all = false;
    if (hangs) continue;
    file.sizes.clear();
    return false;
  }
  note_sizes_out_of_range(estimator.range(), request, findings);
  return has_all;
}

/// How a call is cut into tiles or rounds, and who moves its bytes, is its runtime's, so each format needs a model.
bool add_sizes(const Program& program, const CostRequest& request, FileCost& file, Findings& findings) {
  if (const auto* xml = dynamic_cast<const msccl::ScheduleProgram*>(&program))
    return add_sizes(xml->schedule(), request, file, findings);
  if (const auto* json = dynamic_cast<const mscclpp::PlanProgram*>(&program))
    return add_sizes(json->plan(), request, file, findings);
  throw InputError(fmt::format("cost has no model for the format of this {}", program.noun()));
}

FileCost cost_file(const std::string& path, const CostRequest& request, bool with_figures) {
  FileCost file;
  file.result = guarded(path, [&] {
    const TimeLimit limit(request.options.timeout_seconds);
    const std::unique_ptr<Program> program = request.reader.load(path);
    if (with_figures) file.figures = program->figures(request.options);
    Findings findings;
    bool has_all = false;
    try {
      has_all = add_sizes(*program, request, file, findings);
    } catch (const Undecided& undecided) {
      file.sizes.clear();
      file.result.reason = undecided.what();
    }
    conclude(file.result, std::move(findings), request.options);
    if (!has_all && file.result.verdict == Verdict::completed) file.result.verdict = Verdict::unknown;
    if (file.result.verdict == Verdict::unknown && file.result.reason.empty())
      file.result.reason = fmt::format("an allowed finding leaves the {} without a cost", program->noun());
    return file.result;
  });
  return file;
}

/// Two times say nothing about each other unless they are for the same work.
void refuse_other_work(const Result& file, FileCost& other) {
  if (!file.subject || !other.result.subject) return;
  const Subject& ours = *file.subject;
  const Subject& theirs = *other.result.subject;
  std::string reason;
  if (!ours.collective.empty() && !theirs.collective.empty() && ours.collective != theirs.collective) {
    reason = fmt::format("it is {}, and {} is {}", theirs.collective, file.file, ours.collective);
  } else if (ours.ranks != theirs.ranks) {
    reason = fmt::format("it is for {} ranks, and {} has {}", theirs.ranks, file.file, ours.ranks);
  }
  if (!reason.empty()) other = {{.file = other.result.file, .verdict = Verdict::invalid, .reason = reason}};
}

}  // namespace

std::optional<double> CostReport::speedup(std::size_t size) const {
  const std::optional<double> ours = files.front().seconds(size);
  const std::optional<double> theirs = reference ? reference->seconds(size) : std::nullopt;
  return ours && theirs && *ours > 0 ? std::optional(*theirs / *ours) : std::nullopt;
}

const FileCost* CostReport::best(std::size_t size) const {
  const auto fastest =
      std::ranges::min_element(files, {}, [&](const FileCost& file) { return file.seconds(size).value_or(unlimited); });
  return fastest->seconds(size) ? &*fastest : nullptr;
}

int CostReport::exit_status() const {
  std::vector<Result> results = transformed(files, &FileCost::result);
  if (reference) results.push_back(reference->result);
  return chunkproof::exit_status(results);
}

CostReport cost_files(const std::vector<std::string>& paths, const std::optional<std::string>& reference,
                      const CostRequest& request) {
  CostReport report{request.topology};
  for (const std::string& path : paths) {
    FileCost file = cost_file(path, request, reference.has_value());
    for (const FileCost& earlier : report.files) refuse_other_work(earlier.result, file);
    report.files.push_back(std::move(file));
  }
  if (reference) {
    report.reference = cost_file(*reference, {request.reader, request.sizes, request.topology, request.options}, true);
    refuse_other_work(report.files.front().result, *report.reference);
  }
  return report;
}

}  // namespace chunkproof::cost
