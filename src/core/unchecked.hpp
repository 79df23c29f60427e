// What a violated file was not checked for. It matters once a baseline accepts the errors.
#pragma once

#include <optional>
#include <string>

#include "core/result.hpp"

namespace chunkproof::inline core {

/// Whether no run of the schedule ends, so that there are no races or sums to look at.
bool stops_analysis(const Finding& finding);

/// What this error keeps from being checked, as a sentence.
std::optional<std::string> unchecked_behind(const Finding& finding);

/// The note by which a violated result remembers why it would be unknown without its errors.
Finding undecided_note(const std::string& reason);

/// The reason in that note, if `finding` is one.
std::optional<std::string> undecided_reason(const Finding& finding);

}  // namespace chunkproof::inline core
