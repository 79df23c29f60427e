// Cuts memory into cells, so that every transfer moves whole cells to whole cells.
//
// In a call, all chunks of input and output are cut alike, and have cells of their own. Scratch outlives a call.
// Its bytes have a cell as plain data and another as packets, and writing one spoils those that it overlaps.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "one_sided/execution.hpp"
#include "support/error.hpp"

namespace chunkproof::inline one_sided {

class Cells {
 public:
  using Transfers = std::vector<const Transfer*>;

  /// Each list in `by_one_block` is cut at the same distances, so that lanes which share threads are equal. Throws
  /// Undecided if the cuts are too many.
  Cells(const Transfers& transfers, const std::vector<Transfers>& by_one_block, CallSizes calls, std::size_t ranks);

  /// `scratch_chunk_at` gives the number under which a call knows a byte of scratch.
  Layout layout(const std::vector<BufferSizes>& buffers, Placement placement,
                const std::function<std::int32_t(const Address&, std::int32_t call)>& scratch_chunk_at) const;

  /// Makes `offsets` where a transfer's lanes begin, counted from its start, and then where it ends.
  void find_lanes(const Transfer& transfer, std::vector<std::int64_t>& offsets) const;
  /// Appends the cells of so many lanes from `address` on.
  void add_cells(const Layout& layout, const Address& address, std::size_t lanes, std::int32_t call,
                 std::vector<CellId>& cells) const;
  /// For each cell, the first and the end of those of the other kind, plain or packets, that a write to it hits.
  std::vector<std::pair<CellId, CellId>> overlaps(const Layout& layout) const;
  std::vector<CellExtent> extents(const Layout& layout) const;

 private:
  /// A set that takes in new members in batches.
  struct Cuts {
    std::vector<std::int64_t> sorted;
    std::vector<std::int64_t> added;

    void add(std::int64_t cut);
    void merge();
    /// Where `cut` is or would be.
    std::size_t place_of(std::int64_t cut) const { return std::ranges::lower_bound(sorted, cut) - sorted.begin(); }
  };

  /// One rank's scratch as plain data or as packets.
  struct Scratch {
    struct Piece {
      std::int64_t begin = 0;
      std::int64_t end = 0;
      std::int32_t first_call = 0;
    };
    Cuts cuts;
    /// Those that are used, in ascending order. They are the rank's scratch cells from `first_cell` on.
    std::vector<Piece> pieces;
    std::int32_t first_cell = 0;
  };

  static std::size_t space_of(Rank rank, bool is_packets) { return 2 * rank.index() + (is_packets ? 1 : 0); }
  CellId first_cell_of(const Layout& layout, std::size_t space) const {
    return layout.cell(Rank(space / 2), {Buffer::scratch, scratch_[space].first_cell});
  }
  void add_cuts_within(const Address& address, const Transfer& transfer, std::vector<std::int64_t>& offsets) const;
  void cut(const Address& address, std::int64_t offset, std::int32_t call);
  void merge_cuts();
  /// Cuts each transfer's operands alike. False if they all were.
  bool pass_cuts_on(const Transfers& transfers);
  void pass_all_cuts_on(const Transfers& transfers);
  /// False if they all were cut at the same distances.
  bool cut_alike(const Transfers& transfers);
  void number_parts();
  void number_pieces(const Transfers& transfers);

  CallSizes calls_;
  /// By call, the cuts within a chunk of input or output, and the chunk's cell that begins at each.
  std::vector<Cuts> cuts_;
  std::vector<std::vector<std::int32_t>> cells_in_chunk_;
  std::vector<Subdivision::Part> parts_;
  std::vector<Scratch> scratch_;
};

}  // namespace chunkproof::inline one_sided
