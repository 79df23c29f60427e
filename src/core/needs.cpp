#include <algorithm>
#include <set>

#include "core/common_rules.hpp"
#include "support/text.hpp"

namespace chunkproof::inline core {

void check_residency(Needs needs, const CheckOptions& options, Findings& findings) {
  if (!options.resident_blocks || needs.blocks <= static_cast<std::size_t>(*options.resident_blocks)) return;
  findings.add({.kind = Kind::runtime_limit,
                .message = fmt::format("a rank has {}, and --resident-blocks is {}", counted(needs.blocks, "block"),
                                       *options.resident_blocks),
                .advice = "use fewer instances or channels, or merge blocks",
                .details = {"waits spin, so a block that the GPU has not started can hang those that it has"}});
}

}  // namespace chunkproof::inline core
