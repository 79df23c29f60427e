#include "core/needs.hpp"

#include <algorithm>
#include <set>

#include "support/text.hpp"

namespace chunkproof {

Needs needs_of(const Schedule& schedule) {
  Needs needs;
  for (const Gpu& gpu : schedule.gpus) {
    std::set<Channel> channels;
    for (const Block& block : gpu.blocks) {
      if (block.send_peer || block.receive_peer) channels.insert(block.channel);
    }
    needs = {std::max(needs.blocks, gpu.blocks.size()), std::max(needs.channels, channels.size())};
  }
  return needs;
}

void check_residency(Needs needs, const CheckOptions& options, Findings& findings) {
  if (!options.resident_blocks || needs.blocks <= static_cast<std::size_t>(*options.resident_blocks)) return;
  findings.add({.kind = Kind::runtime_limit,
                .message = fmt::format("a rank has {}, and --resident-blocks is {}", counted(needs.blocks, "block"),
                                       *options.resident_blocks),
                .advice = "use fewer instances or channels, or merge blocks",
                .details = {"waits spin, so a block that the GPU has not started can hang those that it has"}});
}

void state_needs(Needs needs, const CheckOptions& options, Result& result, Findings& findings) {
  check_residency(needs, options, findings);
  result.needs = needs;
}

}  // namespace chunkproof
