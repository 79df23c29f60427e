// Proves a program, or shows the run that breaks it.
#pragma once

#include "check/driver.hpp"
#include "core/result.hpp"
#include "ir/program.hpp"

namespace chunkproof::check {

/// Both throw InputError if the options do not fit the program, and InternalError. The first stops at the errors that
/// it finds, and the second goes on as `with_ways_out` does.
Result check_once(const Program& program, const CheckOptions& options, const Extras& extras = {});
Result check_program(const Program& program, const CheckOptions& options,
                     std::vector<certificate::Certificate>* certificates = nullptr);

}  // namespace chunkproof::check
