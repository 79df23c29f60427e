// Carries edits over to the file that a schedule was read from, so that all else in it stays as it was.
#pragma once

#include "formats/msccl/schedule.hpp"
#include "support/splices.hpp"

namespace chunkproof::repair {

/// `before` was read from `text`. `after` keeps its source positions, and its new steps and blocks have line 0.
/// Throws InputError if the text is not UTF-8.
std::vector<Splice> splices_between(std::string_view text, const msccl::Schedule& before, const msccl::Schedule& after);

}  // namespace chunkproof::repair
