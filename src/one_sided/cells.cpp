#include "one_sided/cells.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "support/time_limit.hpp"

namespace chunkproof::inline one_sided {
namespace {

/// Operands that are shifted against one another can pass a cut on and on.
constexpr std::size_t most_lanes = 8'000'000;
constexpr int most_passes = 200;
/// Uneven slices can pass a distance on until every word is a cell. Lanes that stay unequal only lose their order.
constexpr int most_alignments = 4;

[[noreturn]] void give_up_cutting() {
  throw Undecided("its operands cut the buffers into too many pieces; --max-bytes checks smaller calls alone");
}

}  // namespace

void Cells::Cuts::add(std::int64_t cut) {
  added.push_back(cut);
  // Soon enough for a cut to travel far in one pass, and seldom enough to cost little.
  if (added.size() * 4 > sorted.size()) merge();
}

void Cells::Cuts::merge() {
  if (added.empty()) return;
  std::ranges::sort(added);
  const auto first_added = sorted.insert(sorted.end(), added.begin(), added.end());
  std::inplace_merge(sorted.begin(), first_added, sorted.end());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  added.clear();
}

Cells::Cells(const Transfers& transfers, const std::vector<Transfers>& by_one_block, CallSizes calls, std::size_t ranks)
    : calls_(std::move(calls)), cuts_(calls_.size(), {{0}}), scratch_(2 * ranks) {
  std::size_t lanes = 0;
  for (const Transfer* transfer : transfers) {
    const std::int64_t stride = transfer->distances.empty() ? transfer->bytes : 1;
    transfer->for_each_address([&](const Address& address) {
      if ((lanes += transfer->distances.size()) > most_lanes) give_up_cutting();
      for (std::int64_t offset = 0; offset <= transfer->bytes; offset += stride) cut(address, offset, transfer->call);
    });
  }
  pass_all_cuts_on(transfers);
  for (int alignment = 0; alignment < most_alignments; ++alignment) {
    bool has_cut = false;
    for (const Transfers& group : by_one_block) has_cut = cut_alike(group) || has_cut;
    if (!has_cut) break;
    pass_all_cuts_on(transfers);
  }
  number_parts();
  number_pieces(transfers);
}

void Cells::pass_all_cuts_on(const Transfers& transfers) {
  merge_cuts();
  for (int pass = 1; pass_cuts_on(transfers); ++pass) {
    if (pass == most_passes) give_up_cutting();
  }
}

bool Cells::cut_alike(const Transfers& transfers) {
  std::vector<std::int64_t> all;
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> other;
  for (const Transfer* transfer : transfers) {
    find_lanes(*transfer, own);
    other.clear();
    std::ranges::set_union(all, own, std::back_inserter(other));
    all.swap(other);
  }
  bool has_cut = false;
  for (const Transfer* transfer : transfers) {
    find_lanes(*transfer, own);
    other.clear();
    std::set_difference(all.begin(), std::ranges::lower_bound(all, transfer->bytes), own.begin(), own.end(),
                        std::back_inserter(other));
    for (const std::int64_t distance : other) cut(transfer->sources.front(), distance, transfer->call);
    has_cut = has_cut || !other.empty();
  }
  return has_cut;
}

bool Cells::pass_cuts_on(const Transfers& transfers) {
  bool has_cut = false;
  std::size_t lanes = 0;
  std::vector<std::int64_t> all;
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> other;
  for (const Transfer* transfer : transfers) {
    if (!transfer->distances.empty()) continue;
    bool is_first = true;
    bool are_alike = true;
    transfer->for_each_address([&](const Address& address) {
      own.clear();
      add_cuts_within(address, *transfer, own);
      if (std::exchange(is_first, false)) all = own;
      if (own != all) {
        are_alike = false;
        other.clear();
        std::ranges::set_union(all, own, std::back_inserter(other));
        all.swap(other);
      }
      if ((lanes += all.size() + 1) > most_lanes) give_up_cutting();
    });
    if (are_alike) continue;
    has_cut = true;
    transfer->for_each_address([&](const Address& address) {
      own.clear();
      add_cuts_within(address, *transfer, own);
      other.clear();
      std::ranges::set_difference(all, own, std::back_inserter(other));
      for (const std::int64_t offset : other) cut(address, offset, transfer->call);
    });
  }
  merge_cuts();
  return has_cut;
}

void Cells::merge_cuts() {
  for (Cuts& cuts : cuts_) cuts.merge();
  for (Scratch& scratch : scratch_) scratch.cuts.merge();
}

void Cells::add_cuts_within(const Address& address, const Transfer& transfer,
                            std::vector<std::int64_t>& offsets) const {
  const auto add = [&](const Cuts& cuts, std::int64_t base) {
    tick();
    for (auto cut = std::ranges::upper_bound(cuts.sorted, address.byte - base);
         cut != cuts.sorted.end() && base + *cut < address.byte + transfer.bytes; ++cut)
      offsets.push_back(base + *cut - address.byte);
    if (offsets.size() > most_lanes) give_up_cutting();
  };
  if (address.buffer == Buffer::scratch) return add(scratch_[space_of(address.rank, address.is_packets)].cuts, 0);
  const std::int64_t chunk = calls_[transfer.call];
  for (std::int64_t base = address.byte - address.byte % chunk; base < address.byte + transfer.bytes; base += chunk)
    add(cuts_[transfer.call], base);
}

void Cells::find_lanes(const Transfer& transfer, std::vector<std::int64_t>& offsets) const {
  offsets.assign(1, 0);
  if (transfer.bytes == 0) return;
  for (std::int64_t byte = 1; byte < std::ssize(transfer.distances); ++byte) offsets.push_back(byte);
  if (transfer.distances.empty()) add_cuts_within(transfer.sources.front(), transfer, offsets);
  offsets.push_back(transfer.bytes);
}

void Cells::cut(const Address& address, std::int64_t offset, std::int32_t call) {
  tick();
  const std::int64_t byte = address.byte + offset;
  if (address.buffer == Buffer::scratch) return scratch_[space_of(address.rank, address.is_packets)].cuts.add(byte);
  const std::int64_t in_chunk = byte % calls_[call];
  if (!std::ranges::binary_search(cuts_[call].sorted, in_chunk)) cuts_[call].add(in_chunk);
}

void Cells::number_parts() {
  for (std::int32_t call = 0; call < std::ssize(cuts_); ++call) {
    for (std::int32_t number = 0; number < std::ssize(cuts_[call].sorted); ++number) parts_.push_back({number, call});
  }
  std::ranges::sort(parts_);
  cells_in_chunk_.resize(cuts_.size());
  for (std::int32_t cell = 0; cell < std::ssize(parts_); ++cell) cells_in_chunk_[parts_[cell].call].push_back(cell);
}

void Cells::number_pieces(const Transfers& transfers) {
  constexpr std::int32_t unused = std::numeric_limits<std::int32_t>::max();
  std::vector<std::vector<std::int32_t>> first_calls;
  first_calls.reserve(scratch_.size());
  for (const Scratch& scratch : scratch_) first_calls.emplace_back(scratch.cuts.sorted.size(), unused);
  for (const Transfer* transfer : transfers) {
    transfer->for_each_address([&](const Address& address) {
      if (address.buffer != Buffer::scratch) return;
      const std::size_t space = space_of(address.rank, address.is_packets);
      const Cuts& cuts = scratch_[space].cuts;
      for (std::size_t cut = cuts.place_of(address.byte); cuts.sorted[cut] < address.byte + transfer->bytes; ++cut)
        first_calls[space][cut] = std::min(first_calls[space][cut], transfer->call);
    });
  }
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    Scratch& scratch = scratch_[space];
    if (space % 2 == 1) scratch.first_cell = static_cast<std::int32_t>(scratch_[space - 1].pieces.size());
    for (std::size_t cut = 0; cut < first_calls[space].size(); ++cut) {
      if (first_calls[space][cut] != unused)
        scratch.pieces.push_back({scratch.cuts.sorted[cut], scratch.cuts.sorted[cut + 1], first_calls[space][cut]});
    }
  }
}

Layout Cells::layout(const std::vector<BufferSizes>& buffers, Placement placement,
                     const std::function<std::int32_t(const Address&, std::int32_t call)>& scratch_chunk_at) const {
  Subdivision cutting{.parts = parts_};
  for (const auto [number, call] : parts_) {
    const std::vector<std::int64_t>& starts = cuts_[call].sorted;
    cutting.is_even = cutting.is_even && starts[number] * std::ssize(starts) == number * calls_[call] &&
                      calls_[call] == calls_.front();
  }
  for (Rank rank(0); rank.index() < buffers.size(); ++rank.value) {
    std::vector<std::int32_t>& chunks = cutting.scratch_chunks.emplace_back();
    for (const bool is_packets : {false, true}) {
      for (const Scratch::Piece& piece : scratch_[space_of(rank, is_packets)].pieces)
        chunks.push_back(scratch_chunk_at({rank, Buffer::scratch, is_packets, piece.begin}, piece.first_call));
    }
  }
  return {buffers, placement, std::move(cutting)};
}

void Cells::add_cells(const Layout& layout, const Address& address, std::size_t lanes, std::int32_t call,
                      std::vector<CellId>& cells) const {
  if (address.buffer == Buffer::scratch) {
    const std::size_t space = space_of(address.rank, address.is_packets);
    const std::vector<Scratch::Piece>& pieces = scratch_[space].pieces;
    const std::size_t first =
        first_cell_of(layout, space).index() +
        (std::ranges::lower_bound(pieces, address.byte, {}, &Scratch::Piece::begin) - pieces.begin());
    for (std::size_t lane = 0; lane < lanes; ++lane) cells.emplace_back(first + lane);
    return;
  }
  const std::int64_t chunk_bytes = calls_[call];
  const std::vector<std::int32_t>& in_chunk = cells_in_chunk_[call];
  auto chunk = static_cast<std::int32_t>(address.byte / chunk_bytes);
  std::size_t part = cuts_[call].place_of(address.byte % chunk_bytes);
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    cells.push_back(
        layout.cell(address.rank, {address.buffer, chunk * layout.cutting().cells_per_chunk() + in_chunk[part]}));
    if (++part < in_chunk.size()) continue;
    part = 0;
    ++chunk;
  }
}

std::vector<std::pair<CellId, CellId>> Cells::overlaps(const Layout& layout) const {
  std::vector<std::pair<CellId, CellId>> overlaps(layout.cell_count());
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    const bool is_packets = space % 2 == 1;
    const std::vector<Scratch::Piece>& others = scratch_[space ^ 1U].pieces;
    const auto cell_of = [&](auto other) {
      return CellId(first_cell_of(layout, space ^ 1U).index() + (other - others.begin()));
    };
    std::size_t cell = first_cell_of(layout, space).index();
    for (const Scratch::Piece& piece : scratch_[space].pieces) {
      const std::int64_t begin = is_packets ? 2 * piece.begin : piece.begin / 2;
      const std::int64_t end = is_packets ? 2 * piece.end : (piece.end + 1) / 2;
      overlaps[cell++] = {cell_of(std::ranges::upper_bound(others, begin, {}, &Scratch::Piece::end)),
                          cell_of(std::ranges::lower_bound(others, end, {}, &Scratch::Piece::begin))};
    }
  }
  return overlaps;
}

std::vector<CellExtent> Cells::extents(const Layout& layout) const {
  std::vector<CellExtent> extents(layout.cell_count());
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    // In place the larger buffer holds the other, and names its cells.
    const bool has_more_inputs = layout.size(rank, Buffer::input) >= layout.size(rank, Buffer::output);
    for (const Buffer buffer : {Buffer::input, Buffer::output}) {
      if (layout.placement() == Placement::in_place && has_more_inputs != (buffer == Buffer::input)) continue;
      CellExtent* next = extents.data() + layout.cell(rank, {buffer, 0}).index();
      for (std::int64_t chunk = 0; chunk < layout.size(rank, buffer) / std::ssize(parts_); ++chunk) {
        for (const auto [number, call] : parts_) {
          const std::vector<std::int64_t>& starts = cuts_[call].sorted;
          const std::int64_t end = number + 1 < std::ssize(starts) ? starts[number + 1] : calls_[call];
          *next++ = {chunk * calls_[call] + starts[number], end - starts[number]};
        }
      }
    }
  }
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    std::size_t cell = first_cell_of(layout, space).index();
    for (const Scratch::Piece& piece : scratch_[space].pieces)
      extents[cell++] = {piece.begin, piece.end - piece.begin, space % 2 == 1};
  }
  return extents;
}

}  // namespace chunkproof::inline one_sided
