// Proves a schedule, or shows the run that breaks it.
#pragma once

#include <string>

#include "verify/options.hpp"

namespace chunkproof {

/// Throws InputError if the options do not fit the schedule, and InternalError.
Result check(const Schedule& schedule, const CheckOptions& options);

/// Reads and checks one file; "-" is standard input. Throws nothing.
Result check_file(const std::string& path, const CheckOptions& options);

}  // namespace chunkproof
