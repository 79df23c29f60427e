// Which collective a file computes that names none.
#pragma once

#include "core/options.hpp"
#include "core/result.hpp"
#include "ir/program.hpp"

namespace chunkproof::check {

/// Adds that to a result which lacks a specification. The verdict stays, since the file may be meant to do more.
void name_its_collective(const Program& program, const CheckOptions& options, Result& result);

}  // namespace chunkproof::check
