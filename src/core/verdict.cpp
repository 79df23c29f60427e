#include "core/verdict.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace chunkproof::inline core {
namespace {

/// Several lanes of a step, or both placements, can report one place.
void drop_repeats(std::vector<Occurrence>& occurrences) {
  if (occurrences.size() < 2) return;
  const auto others = occurrences.begin() + 1;
  if (!std::is_sorted(others, occurrences.end())) std::sort(others, occurrences.end());
  occurrences.erase(std::remove(others, std::unique(others, occurrences.end()), occurrences.front()),
                    occurrences.end());
}

}  // namespace

void put_in_order(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.severity, finding.way_out.has_value(), finding.kind);
  });
}

void conclude(Result& result, Findings findings, const CheckOptions& options) {
  result.findings = std::move(findings).take();
  // What a file asks of its callers would only crowd a fault that harms them all.
  if (has_fault_for_all_callers(result.findings, options))
    std::erase_if(result.findings, [](const Finding& finding) { return finding.kind == Kind::caller_contract; });
  for (Finding& finding : result.findings) {
    drop_repeats(finding.occurrences);
    if (finding.severity == Severity::note) continue;
    if (options.strict) finding.severity = Severity::error;
    if (options.allowed.contains(finding.kind)) finding.severity = Severity::warning;
    if (finding.severity == Severity::warning) finding.way_out.reset();
    name_way_out(finding);
  }
  put_in_order(result.findings);
  if (std::ranges::count(result.findings, Severity::error, &Finding::severity) > 0) {
    result.verdict = Verdict::violated;
    // Where an error itself ended the analysis, the reason only repeats that.
    const bool is_stopped = std::ranges::any_of(result.findings, [](const Finding& finding) {
      return finding.severity == Severity::error && stops_analysis(finding);
    });
    if (!result.reason.empty() && !is_stopped) result.findings.push_back(undecided_note(result.reason));
    result.reason.clear();
  } else {
    result.verdict = result.reason.empty() ? Verdict::completed : Verdict::unknown;
  }
}

void hedge_advice(Result& result) {
  for (Finding& finding : result.findings) {
    std::string& unchecked = finding.is_advice_checked ? finding.hint : finding.advice;
    if (!unchecked.empty()) unchecked.insert(0, "perhaps ");
  }
}

std::optional<Result> failure_of(const std::string& file, const std::function<void()>& work) {
  try {
    const std::optional<std::string> reason = attempt(work);
    if (!reason) return std::nullopt;
    return Result{.file = file, .verdict = Verdict::unknown, .reason = *reason};
  } catch (const InputError& error) {
    return Result{.file = file,
                  .verdict = Verdict::invalid,
                  .reason = error.what(),
                  .reason_line = error.line(),
                  .reason_file = error.file()};
  } catch (const std::exception& error) {
    const std::string reason =
        fmt::format("this check failed inside chunkproof: {}. Please report it with the file", error.what());
    return Result{.file = file, .verdict = Verdict::internal_error, .reason = reason};
  }
}

Result guarded(const std::string& file, const std::function<Result()>& work) {
  Result result;
  if (std::optional<Result> failure = failure_of(file, [&] { result = work(); })) return std::move(*failure);
  result.file = file;
  return result;
}

}  // namespace chunkproof::inline core
