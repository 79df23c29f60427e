// The real size of every buffer, and which names mean the same memory.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/collective.hpp"
#include "schedule/schedule.hpp"

namespace chunkproof {

/// One chunk of real memory, numbered over all ranks.
using CellId = Id<struct CellTag>;

/// A chunk under one of its names.
struct Location {
  Rank rank;
  Operand chunk;

  auto operator<=>(const Location&) const = default;
};

struct InputChunk {
  Rank rank;
  std::int32_t chunk = 0;

  auto operator<=>(const InputChunk&) const = default;
};

/// A rank's buffers in chunks. In place, the smaller one begins `overlay_offset` chunks into the larger.
struct BufferSizes {
  std::int32_t input = 0;
  std::int32_t output = 0;
  std::int32_t overlay_offset = 0;
};

/// Sizes for each rank, from `nchunksperloop`. Without a collective, input and output both have that many chunks.
/// Empty if the ranks must share the chunks evenly and cannot.
std::vector<BufferSizes> buffer_sizes(const Schedule& schedule, std::optional<Collective> collective, Rank root);

class Layout {
 public:
  /// Throws InputError past the limit on memory.
  Layout(const Schedule& schedule, const std::vector<BufferSizes>& sizes, Placement placement);

  Placement placement() const { return placement_; }
  std::int32_t ranks() const { return static_cast<std::int32_t>(ranks_.size()); }
  std::size_t cell_count() const { return cell_count_; }

  std::int32_t size(Rank rank, Buffer buffer) const { return extent(rank, buffer).size; }
  bool contains(Rank rank, Operand first, std::int32_t count = 1) const {
    return first.offset >= 0 && std::int64_t{first.offset} + count <= size(rank, first.buffer);
  }
  /// Needs a chunk that the layout contains.
  CellId cell(Rank rank, Operand chunk) const { return CellId(extent(rank, chunk.buffer).first_cell + chunk.offset); }

  /// In place, a cell is named by the larger of input and output.
  Location location(CellId cell) const;
  /// What the cell holds at launch; nothing if that is undefined.
  std::optional<InputChunk> initial_content(CellId cell) const;

 private:
  struct Extent {
    std::int32_t first_cell = 0;
    std::int32_t size = 0;

    bool contains(CellId cell) const { return cell.value >= first_cell && cell.value - first_cell < size; }
  };

  const Extent& extent(Rank rank, Buffer buffer) const {
    return ranks_[rank.index()][static_cast<std::size_t>(buffer)];
  }
  Rank owner(CellId cell) const;

  Placement placement_;
  std::vector<std::array<Extent, 3>> ranks_;
  std::size_t cell_count_ = 0;
};

}  // namespace chunkproof
