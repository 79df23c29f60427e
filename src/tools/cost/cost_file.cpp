#include "tools/cost/cost_file.hpp"

#include <algorithm>

#include "core/verdict.hpp"
#include "cost/estimate.hpp"
#include "cost/plan_estimate.hpp"
#include "formats/msccl/program.hpp"
#include "formats/mscclpp/program.hpp"
#include "ir/format.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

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

Result add_costs(const msccl::Schedule& schedule, const CostRequest& request, FileCost& file) {
  const Estimator estimator(schedule, request.topology, request.options);
  Result result{.subject = estimator.subject()};
  Findings findings;
  for (const Finding& finding : estimator.findings()) {
    if (finding.kind != Kind::runtimes) findings.add(finding);
  }
  file.protocol = schedule.protocol;
  if (estimator.can_run()) {
    for (const std::uint64_t bytes : request.sizes)
      file.sizes.push_back({bytes, estimator.cost(bytes, request.detail)});
    const auto hang = std::ranges::find_if(file.sizes, [](const FileCost::AtSize& size) { return !size.cost; });
    if (hang != file.sizes.end()) {
      findings.add(estimator.explain_hang(hang->bytes));
      if (request.options.allowed.contains(Kind::deadlock)) result.reason = "a call that hangs has no cost";
    }
    note_sizes_out_of_range(size_range(schedule, request.options.max_bytes, request.options.runtime), request,
                            findings);
  }
  conclude(result, std::move(findings), request.options);
  if (!estimator.can_run() && result.verdict != Verdict::violated) {
    result.verdict = Verdict::unknown;
    result.reason = "an allowed finding leaves the schedule without a cost";
  }
  return result;
}

/// False if some size has no cost. Only the first of those is explained, since the others mostly repeat it.
bool add_plan_sizes(const PlanEstimator& estimator, const CostRequest& request, FileCost& file, Findings& findings) {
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
    break;
  }
  return has_all;
}

Result add_costs(const mscclpp::Plan& plan, const CostRequest& request, FileCost& file) {
  const Deadline deadline(request.options.timeout_seconds);
  Result result;
  Findings findings;
  bool has_all = false;
  file.protocol = protocol_of(plan);
  try {
    if (const std::optional<mscclpp::PlanTask> task =
            prepare(plan, request.options, result.subject.emplace(), findings)) {
      const PlanEstimator estimator(plan, *task, request.topology, deadline);
      has_all = add_plan_sizes(estimator, request, file, findings);
      if (!file.sizes.empty()) note_sizes_out_of_range(estimator.range(), request, findings);
    }
  } catch (const Undecided& undecided) {
    file.sizes.clear();
    result.reason = undecided.what();
  }
  conclude(result, std::move(findings), request.options);
  if (!has_all && result.verdict == Verdict::completed) {
    result.verdict = Verdict::unknown;
    result.reason = "an allowed finding leaves the plan without a cost";
  }
  return result;
}

FileCost cost_file(const std::string& path, const CostRequest& request, bool with_figures) {
  FileCost file;
  file.result = guarded(path, [&] {
    const std::unique_ptr<Program> program = request.reader.load(path);
    if (with_figures) file.figures = program->figures(request.options);
    if (const auto* xml = dynamic_cast<const msccl::ScheduleProgram*>(program.get()))
      return add_costs(xml->schedule(), request, file);
    file.is_plan = true;
    return add_costs(dynamic_cast<const mscclpp::PlanProgram&>(*program).plan(), request, file);
  });
  return file;
}

/// Two times say nothing about each other unless they are for the same work.
void refuse_other_work(const Result& file, FileCost& reference) {
  if (!file.subject || !reference.result.subject) return;
  const Subject& ours = *file.subject;
  const Subject& theirs = *reference.result.subject;
  std::string reason;
  if (!ours.collective.empty() && !theirs.collective.empty() && ours.collective != theirs.collective) {
    reason = fmt::format("the reference is {}, and the schedule is {}", theirs.collective, ours.collective);
  } else if (ours.ranks != theirs.ranks) {
    reason = fmt::format("the reference is for {} ranks, and the schedule has {}", theirs.ranks, ours.ranks);
  }
  if (!reason.empty()) reference = {{.file = reference.result.file, .verdict = Verdict::invalid, .reason = reason}};
}

}  // namespace

std::optional<double> CostReport::speedup(std::size_t size) const {
  if (!reference || size >= std::min(file.sizes.size(), reference->sizes.size())) return std::nullopt;
  const std::optional<Cost>& ours = file.sizes[size].cost;
  const std::optional<Cost>& theirs = reference->sizes[size].cost;
  return ours && theirs && ours->seconds > 0 ? std::optional(theirs->seconds / ours->seconds) : std::nullopt;
}

int CostReport::exit_status() const {
  return chunkproof::exit_status({file.result, reference ? reference->result : file.result});
}

CostReport cost_files(const std::string& path, const std::optional<std::string>& reference,
                      const CostRequest& request) {
  CostReport report{request.topology, cost_file(path, request, reference.has_value())};
  if (reference) {
    report.reference = cost_file(*reference, {request.reader, request.sizes, request.topology, request.options}, true);
    refuse_other_work(report.file.result, *report.reference);
  }
  return report;
}

}  // namespace chunkproof::cost
