// Proves a schedule, or shows the run that breaks it.
#pragma once

#include <string>

#include "verify/options.hpp"

namespace chunkproof {

class Findings;
class Prover;
struct Model;

/// Judges the outputs of one placement, which every run leaves alike.
using OutputJudge = std::function<void(const Model&, Prover&, Findings&)>;

/// `judge`, if given, takes the place of the collective's postcondition. Throws InputError if the options do not fit
/// the schedule, and InternalError.
Result check(const Schedule& schedule, const CheckOptions& options, const OutputJudge& judge = {});

/// Reads and checks one file; "-" is standard input. Throws nothing.
Result check_file(const std::string& path, const CheckOptions& options);

}  // namespace chunkproof
