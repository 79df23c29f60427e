#include "formats/msccl/coverage.hpp"

#include "support/byte_size.hpp"
#include "support/text.hpp"

namespace chunkproof::msccl {
namespace {

/// The sizes at which the runtime, or without one any runtime, selects the file. The range may be empty.
Coverage selected_sizes(const Schedule& schedule, std::optional<Runtime> runtime) {
  // Only msccl loads a file without maxBytes.
  if (!schedule.max_bytes && !runtime) runtime = Runtime::msccl;
  Coverage sizes{schedule.min_bytes.value_or(0), size_range(schedule, std::nullopt, runtime).most};
  if (schedule.max_bytes == 0 && runtime.value_or(Runtime::msccl) == Runtime::msccl) {
    sizes.remark = "msccl never selects a file with maxBytes=\"0\"";
    if (runtime) sizes.max_bytes = 0;
  } else if (!schedule.max_bytes) {
    sizes.remark = "without maxBytes, msccl ignores the file from 128 MiB on";
  } else if (sizes.min_bytes > sizes.max_bytes.value_or(sizes.min_bytes)) {
    sizes.remark = "no size lies between minBytes and maxBytes";
  } else if (sizes.min_bytes > 0 || sizes.max_bytes) {
    sizes.remark = "a runtime ignores the file at other sizes";
  }
  return sizes;
}

}  // namespace

Coverage coverage_of(const Schedule& schedule, const CheckOptions& options, const Bounds& bounds) {
  constexpr std::string_view is_also_used_above = "a runtime also selects the file for larger calls";
  Coverage covers = selected_sizes(schedule, options.runtime);
  if (options.max_bytes) {
    const std::optional<std::uint64_t> asked = size_range(schedule, options.max_bytes, options.runtime).most;
    const bool reaches_further = covers.max_bytes && (!asked || *asked > *covers.max_bytes);
    if (reaches_further && schedule.max_bytes.value_or(0) > 0)
      covers.remark =
          fmt::format("a runtime ignores the file past its maxBytes, {}", byte_size_text(*schedule.max_bytes));
    if (reaches_further) covers.max_bytes = asked;
    cut_off(covers, asked, is_also_used_above);
  }
  cut_off(covers, bounds.max_bytes, is_also_used_above);
  return covers;
}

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

}  // namespace chunkproof::msccl
