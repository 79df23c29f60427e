// A baseline as JSON, with a line for each fault, so that a review shows what was accepted.
#pragma once

#include <string>
#include <string_view>

#include "report/baseline.hpp"

namespace chunkproof::report {

/// Throws InputError with the cause.
Baseline read_baseline(std::string_view text);

/// Reads the file at `path`. One that is about to be written need not exist, but is never replaced unread.
Baseline load_baseline(const std::string& path, bool will_be_written);

/// Equal sets of faults give equal bytes.
std::string write_baseline(const Baseline& baseline);

}  // namespace chunkproof::report
