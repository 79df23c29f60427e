// The kernel alone, on stored certificates. It asks nothing of Z3, and trusts no event graph.
#pragma once

#include "ir/program.hpp"
#include "kernel/certificate.hpp"

namespace chunkproof::check {

/// Throws InputError if the certificates do not hold for the program, or the options do not fit it; and Undecided.
Result recheck(const Program& program, const std::vector<kernel::Certificate>& certificates,
               const CheckOptions& options);

}  // namespace chunkproof::check
