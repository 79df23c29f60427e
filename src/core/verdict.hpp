// From findings to a verdict, and from exceptions to one.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/findings.hpp"
#include "core/options.hpp"
#include "core/result.hpp"

namespace chunkproof::inline core {

/// Errors come first, and among them those that harm every caller.
void put_in_order(std::vector<Finding>& findings);

/// Applies --allow and --strict, puts the findings in order and sets the verdict: violated if an error is left,
/// else unknown if `result` has a reason, else completed. Only proofs can make more of that.
void conclude(Result& result, Findings findings, const CheckOptions& options);

/// Words all advice that has not been checked as a possibility. For a result that goes to the user.
void hedge_advice(Result& result);

/// Runs `work` on one file, so that whatever stops it becomes that file's result and stops no other.
Result guarded(const std::string& file, const std::function<Result()>& work);
/// The same for work that has no result of its own. Nothing if it ends well.
std::optional<Result> failure_of(const std::string& file, const std::function<void()>& work);

// What a violated file was not checked for. It matters once a baseline accepts the errors.

/// Whether no run of the schedule ends, so that there are no races or sums to look at.
bool stops_analysis(const Finding& finding);

/// What this error keeps from being checked, as a sentence.
std::optional<std::string> unchecked_behind(const Finding& finding);

/// The note by which a violated result remembers why it would be unknown without its errors.
Finding undecided_note(const std::string& reason);

/// The reason in that note, if `finding` is one.
std::optional<std::string> undecided_reason(const Finding& finding);

}  // namespace chunkproof::inline core
