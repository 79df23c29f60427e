#include "core/goal.hpp"

#include <algorithm>

#include "core/limits.hpp"
#include "support/error.hpp"

namespace chunkproof::inline core {

Specification Goal::specification(const Layout& layout) const {
  if (mapping != nullptr) return {*mapping, layout};
  return collective ? Specification(*collective, root, layout) : Specification();
}

std::string Goal::name() const {
  if (mapping != nullptr) return mapping->name;
  return collective ? std::string(collective_names[*collective]) : "";
}

Goal goal_of(std::string_view collective_in_file, std::int32_t ranks, const CheckOptions& options) {
  Goal goal{.shape = options.collective ? options.collective : collective_named(collective_in_file)};
  if (options.mapping && options.mapping->ranks != ranks) {
    throw InputError(
        fmt::format("the specification is for {} ranks, and the schedule has {}", options.mapping->ranks, ranks));
  }
  if (options.root && goal.shape && has_root(*goal.shape) && options.root->value >= ranks) {
    throw InputError(fmt::format("--root {} is not one of the schedule's {} ranks", *options.root, ranks));
  }
  if (options.mapping) goal.mapping = &*options.mapping;
  if (!options.mapping && !options.safety_only) goal.collective = goal.shape;
  return goal;
}

void take_sizes_from(const Mapping& mapping, std::vector<BufferSizes>& sizes) {
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    BufferSizes& size = sizes[rank];
    const BufferSizes before = size;
    if (!mapping.input_chunks.empty()) size.input = mapping.input_chunks[rank];
    if (!mapping.output_chunks.empty()) size.output = mapping.output_chunks[rank];
    if (size.input != before.input || size.output != before.output) size.overlay_offset = 0;
  }
}

void rescale(Mapping& mapping, std::int32_t own_chunks, std::int32_t chunks) {
  mapping.rules.clear();
  for (std::vector<std::int32_t>* sizes : {&mapping.input_chunks, &mapping.output_chunks}) {
    for (std::int32_t& size : *sizes) {
      const std::int64_t scaled = std::int64_t{size} * chunks / std::max(1, own_chunks);
      size = static_cast<std::int32_t>(std::clamp<std::int64_t>(scaled, 0, limits::total_chunks + 1));
    }
  }
}

}  // namespace chunkproof::inline core
