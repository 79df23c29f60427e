// Proves a schedule or plan, or shows the run that breaks it.
#pragma once

#include <string>

#include "core/options.hpp"
#include "formats/program_reader.hpp"

namespace chunkproof {

/// `judge`, if given, takes the place of the collective's postcondition. Throws InputError if the options do not fit
/// the schedule, and InternalError.
Result check(const Schedule& schedule, const CheckOptions& options, const OutputJudge& judge = {});
Result check(const Program& program, const CheckOptions& options, const OutputJudge& judge = {});

/// Reads and checks one file; "-" is standard input. Throws nothing.
Result check_file(const std::string& path, const CheckOptions& options, const ProgramLoader& load = load_program);

}  // namespace chunkproof
