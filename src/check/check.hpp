// Proves a program, or shows the run that breaks it.
#pragma once

#include "check/prover.hpp"
#include "ir/program.hpp"

namespace chunkproof::check {

struct Extras {
  /// Takes the place of the collective's postcondition.
  OutputJudge judge;
  /// If time has been running since before the call.
  std::optional<Deadline> deadline;
};

/// Throws InputError if the options do not fit the program, and InternalError.
Result check_program(const Program& program, const CheckOptions& options, const Extras& extras = {});

}  // namespace chunkproof::check
