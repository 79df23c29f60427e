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

void require_stated_size(const Mapping& mapping, Buffer buffer, std::int32_t least, std::int32_t most,
                         const std::string& in_file) {
  const std::vector<std::int32_t>& stated = buffer == Buffer::input ? mapping.input_chunks : mapping.output_chunks;
  // One without rules has been rescaled, and is no longer what its author wrote.
  if (stated.empty() || mapping.rules.empty()) return;
  const std::int32_t size = std::ranges::max(stated);
  if (size >= least && size <= most) return;
  throw InputError(
      fmt::format("the specification gives the {} {}, and the file has {}{}", buffer_words[buffer],
                  counted(static_cast<std::uint64_t>(size), "chunk"), in_file,
                  size < least && !mapping.is_for_source ? "; if the file is replicated, pass --spec-instances" : ""));
}

std::pair<std::int64_t, std::int64_t> free_outputs(const Mapping& mapping, const std::vector<BufferSizes>& sizes) {
  std::int64_t all = 0;
  for (const BufferSizes& size : sizes) all += size.output;
  std::int64_t listed_outputs = 0;
  for (const Mapping::Rule& rule : mapping.rules) listed_outputs += rule.count;
  return {std::max<std::int64_t>(0, all - listed_outputs), all};
}

void replicate(Mapping& mapping, std::int32_t instances) {
  mapping.is_for_source = true;
  const auto multiply = [&](std::int32_t& chunks) {
    if (std::int64_t{chunks} * instances > limits::chunks)
      throw InputError(
          fmt::format("the replicated specification passes the limit of {}", counted(limits::chunks, "chunk")));
    chunks *= instances;
  };
  std::ranges::for_each(mapping.input_chunks, multiply);
  std::ranges::for_each(mapping.output_chunks, multiply);
  for (Mapping::Rule& rule : mapping.rules) {
    multiply(rule.chunk);
    multiply(rule.count);
    for (InputChunk& source : rule.sources) multiply(source.chunk);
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
