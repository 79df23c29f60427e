// Picks a smallest set of edits that mends every fault.
#pragma once

#include <cstdint>
#include <vector>

namespace chunkproof::encodings {

/// `menders` lists for each fault the edits, numbered below `edits`, that mend it; no list is empty. If proving a set
/// smallest passes a fixed effort, the smallest found is returned.
std::vector<std::uint32_t> fewest_edits(std::uint32_t edits, const std::vector<std::vector<std::uint32_t>>& menders);

}  // namespace chunkproof::encodings
