// Proves a program, or shows the run that breaks it.
#pragma once

#include "check/driver.hpp"
#include "ir/program.hpp"

namespace chunkproof::check {

/// Throws InputError if the options do not fit the program, and InternalError.
Result check_program(const Program& program, const CheckOptions& options, const Extras& extras = {});

}  // namespace chunkproof::check
