// Cuts the memory that a run has used into cells: at the ends of all accesses, and between the elements that are
// stored.
//
// All of that memory is the layout's scratch. Its input and output are the caller's own copies, with a cell for each
// element of each call, which the caller stores to its buffer and takes from there.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/specification.hpp"
#include "formats/ptx/run/recording.hpp"

namespace chunkproof::ptx {

class Cells {
 public:
  struct Piece {
    Address address = 0;
    std::uint32_t size = 0;
    CellId cell;
  };

  explicit Cells(const Recording& recording);

  const Layout& layout() const { return *layout_; }
  /// In ascending order.
  const std::vector<Piece>& pieces() const { return pieces_; }
  std::span<const Piece> overlapping(Address address, std::uint32_t size) const;
  /// Null for the caller's copies.
  const Piece* piece_of(CellId cell) const;

  CellId output_cell(Rank rank, std::int64_t element, std::int32_t call) const;
  /// Of the input element with that number.
  CellId input_cell(std::size_t number) const;

  /// What each call's outputs must hold, if the host has a collective. It leaves out those that are opaque in the
  /// recording.
  Specification specification() const;

 private:
  const Recording& recording_;
  std::vector<Piece> pieces_;
  /// For each rank, the piece of each of its cells.
  std::vector<std::vector<std::uint32_t>> pieces_of_rank_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace chunkproof::ptx
