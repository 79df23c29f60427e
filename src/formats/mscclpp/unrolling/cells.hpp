// Cuts a plan's memory into cells, so that every transfer moves whole cells to whole cells.
//
// In a call, all chunks of input and output are cut alike, and have cells of their own. Scratch outlives a call.
// Its bytes have a cell as plain data and another as packets, and writing one spoils those that it overlaps.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "formats/mscclpp/unrolling/transfers.hpp"
#include "support/deadline.hpp"

namespace chunkproof::mscclpp {

/// The bytes of a cell in its buffer, which in place is the larger one.
struct CellExtent {
  std::int64_t byte = 0;
  std::int64_t bytes = 0;
  bool is_packets = false;
};

class Cells {
 public:
  /// Throws Undecided if the cuts are too many.
  Cells(const std::vector<const Transfer*>& transfers, const Addressing& addressing, const Deadline& deadline);

  Layout layout() const;

  /// Where a transfer's lanes begin, counted from its start, and then where it ends.
  std::vector<std::int64_t> lanes_of(const Transfer& transfer) const;
  /// The cell that begins `offset` bytes after `address`.
  CellId cell_at(const Layout& layout, const Address& address, std::int64_t offset, std::int32_t call) const;
  /// The cells of the other kind, plain or packets, that a write of the bytes from `begin` to `end` after `address`
  /// hits.
  std::vector<CellId> spoiled_by(const Layout& layout, const Address& address, std::int64_t begin,
                                 std::int64_t end) const;
  std::vector<CellExtent> extents(const Layout& layout) const;

 private:
  /// One rank's scratch as plain data or as packets.
  struct Scratch {
    struct Piece {
      std::int64_t end = 0;
      std::int32_t index = 0;
      std::int32_t first_call = 0;
    };
    std::set<std::int64_t> cuts;
    /// Those that are used, by their first byte.
    std::map<std::int64_t, Piece> pieces;
  };

  static std::size_t space_of(Rank rank, bool is_packets) { return 2 * rank.index() + (is_packets ? 1 : 0); }
  void add_cuts_within(const Address& address, const Transfer& transfer, std::vector<std::int64_t>& offsets) const;
  bool cut(const Address& address, std::int64_t offset, std::int32_t call);
  void number_parts();
  void number_pieces(const std::vector<const Transfer*>& transfers);

  const Addressing& addressing_;
  /// By call, the cuts within a chunk of input or output, each with the chunk's cell that begins there.
  std::vector<std::map<std::int64_t, std::int32_t>> cuts_;
  std::vector<Subdivision::Part> parts_;
  std::vector<Scratch> scratch_;
};

}  // namespace chunkproof::mscclpp
