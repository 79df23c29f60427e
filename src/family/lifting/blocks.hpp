// Sorts the blocks of all files into classes, each of which becomes one block of a family.
#pragma once

#include "family/lifting/steps.hpp"

namespace chunkproof::family::lifting {

/// `blocks` come from files with these rank counts, in ascending order of count and rank. The steps get no waits yet.
std::optional<Drafts> fit_blocks(const Blocks& blocks, const std::vector<std::int32_t>& sizes, bool by_waits,
                                 Misfit& misfit);

}  // namespace chunkproof::family::lifting
