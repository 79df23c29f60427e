// What a proof of a file covers and needs, in one line.
#pragma once

#include <string>

#include "core/result.hpp"

namespace chunkproof::report {

/// "covers: calls up to 1 MiB; needs: 8 resident blocks and 2 channels on a rank". Empty if the result has neither.
std::string coverage_text(const Result& result);
/// The calls in that range which it does not cover. Empty if there are none.
std::string exclusions_text(const Result& result);
/// To follow "violated". Empty unless options lift every error.
std::string proved_with_text(const Result& result);

}  // namespace chunkproof::report
