// The certificate checker alone, on stored certificates. It asks nothing of Z3, and trusts no event graph.
#pragma once

#include "certificate/certificate.hpp"
#include "core/result.hpp"
#include "ir/program.hpp"

namespace chunkproof::check {

/// Throws InputError if the certificates do not hold for the program, or the options do not fit it; and Undecided.
Result recheck(const Program& program, const std::vector<certificate::Certificate>& certificates,
               const CheckOptions& options);

}  // namespace chunkproof::check
