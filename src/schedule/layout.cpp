#include "schedule/layout.hpp"

#include <algorithm>

#include "schedule/limits.hpp"
#include "support/error.hpp"

namespace chunkproof {
namespace {

void refuse_if_too_many(std::int64_t chunks, const Schedule& schedule) {
  if (chunks <= limits::total_chunks) return;
  throw InputError(
      fmt::format("the buffers of all ranks together pass the limit of {}", counted(limits::total_chunks, "chunk")),
      schedule.position.line);
}

}  // namespace

std::vector<BufferSizes> buffer_sizes(const Schedule& schedule, std::optional<Collective> collective, Rank root) {
  using enum Collective;
  const bool one_root_buffer = collective == gather || collective == scatter;
  std::int64_t all_chunks = schedule.chunks_per_loop;
  // A runtime counts one rank's share of a gather or scatter; compilers, which call them custom, count all shares.
  if (one_root_buffer && collective_named(schedule.collective) == collective) all_chunks *= schedule.ranks;
  refuse_if_too_many(all_chunks, schedule);
  const auto whole = static_cast<std::int32_t>(all_chunks);
  const bool shared =
      one_root_buffer || collective == allgather || collective == reducescatter || collective == alltoall;
  if (shared && whole % schedule.ranks != 0) return {};

  const std::int32_t share = whole / schedule.ranks;
  std::vector<BufferSizes> sizes;
  for (std::int32_t rank = 0; rank < schedule.ranks; ++rank) {
    const bool has_whole = !one_root_buffer || Rank(rank) == root;
    const std::int32_t large = has_whole ? whole : 0;
    const std::int32_t offset = has_whole ? rank * share : 0;
    if (collective == allgather || collective == gather) {
      sizes.push_back({share, large, offset});
    } else if (collective == reducescatter || collective == scatter) {
      sizes.push_back({large, share, offset});
    } else {
      sizes.push_back({whole, whole, 0});
    }
  }
  return sizes;
}

Layout::Layout(const Schedule& schedule, const std::vector<BufferSizes>& sizes, Placement placement)
    : placement_(placement) {
  std::int32_t next = 0;
  for (const Gpu& gpu : schedule.gpus) {
    const BufferSizes& size = sizes[gpu.rank.index()];
    Extent input{next, size.input};
    Extent output{next, size.output};
    if (placement == Placement::out_of_place) {
      output.first_cell += size.input;
    } else {
      (size.input < size.output ? input : output).first_cell += size.overlay_offset;
    }
    const Extent scratch{std::max(input.first_cell + input.size, output.first_cell + output.size), gpu.scratch_chunks};
    next = scratch.first_cell + scratch.size;
    refuse_if_too_many(next, schedule);
    ranks_.push_back({input, output, scratch});
  }
  cell_count_ = static_cast<std::size_t>(next);
}

Rank Layout::owner(CellId cell) const {
  const auto ends_before = [&](const std::array<Extent, 3>& buffers) {
    return buffers.back().first_cell + buffers.back().size <= cell.value;
  };
  return Rank(std::partition_point(ranks_.begin(), ranks_.end(), ends_before) - ranks_.begin());
}

Location Layout::location(CellId cell) const {
  const Rank rank = owner(cell);
  Buffer buffer = Buffer::scratch;
  if (extent(rank, Buffer::input).contains(cell)) buffer = Buffer::input;
  if (extent(rank, Buffer::output).contains(cell) &&
      (buffer != Buffer::input || size(rank, Buffer::output) > size(rank, Buffer::input))) {
    buffer = Buffer::output;
  }
  return {rank, {buffer, cell.value - extent(rank, buffer).first_cell}};
}

std::optional<InputChunk> Layout::initial_content(CellId cell) const {
  const Rank rank = owner(cell);
  const Extent& input = extent(rank, Buffer::input);
  if (!input.contains(cell)) return std::nullopt;
  return InputChunk{rank, cell.value - input.first_cell};
}

}  // namespace chunkproof
