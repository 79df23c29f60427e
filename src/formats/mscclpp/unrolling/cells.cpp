#include "formats/mscclpp/unrolling/cells.hpp"

#include <algorithm>
#include <numeric>

namespace chunkproof::mscclpp {
namespace {

/// Operands that are shifted against one another can pass a cut on and on.
constexpr std::size_t most_lanes = 8'000'000;
constexpr int most_passes = 200;

template <class Visitor>
void for_each_address(const Transfer& transfer, Visitor&& visit) {
  for (const Address& address : transfer.sources) visit(address);
  for (const Address& address : transfer.destinations) visit(address);
}

[[noreturn]] void give_up_cutting() {
  throw Undecided("its operands cut the buffers into too many pieces; --max-bytes checks smaller calls alone");
}

}  // namespace

Cells::Cells(const std::vector<const Transfer*>& transfers, const Addressing& addressing, const Deadline& deadline)
    : addressing_(addressing), cuts_(addressing.calls().size(), {{0, 0}}), scratch_(2 * addressing.buffers().size()) {
  bool has_cut = true;
  for (int pass = 0; has_cut; ++pass) {
    if (pass == most_passes) give_up_cutting();
    deadline.check();
    has_cut = false;
    std::size_t lanes = 0;
    for (const Transfer* transfer : transfers) {
      const std::vector<std::int64_t> offsets = lanes_of(*transfer);
      if ((lanes += offsets.size() * (transfer->sources.size() + transfer->destinations.size())) > most_lanes)
        give_up_cutting();
      for_each_address(*transfer, [&](const Address& address) {
        for (const std::int64_t offset : offsets) has_cut = cut(address, offset, transfer->call) || has_cut;
      });
    }
  }
  number_parts();
  number_pieces(transfers);
}

void Cells::add_cuts_within(const Address& address, const Transfer& transfer,
                            std::vector<std::int64_t>& offsets) const {
  const std::int64_t end = address.byte + transfer.bytes;
  if (address.buffer == Buffer::scratch) {
    const std::set<std::int64_t>& cuts = scratch_[space_of(address.rank, address.is_packets)].cuts;
    for (auto cut = cuts.upper_bound(address.byte); cut != cuts.end() && *cut < end; ++cut)
      offsets.push_back(*cut - address.byte);
    return;
  }
  const std::int64_t chunk = addressing_.calls()[transfer.call];
  const auto& cuts = cuts_[transfer.call];
  for (std::int64_t base = address.byte - address.byte % chunk; base < end; base += chunk) {
    for (auto cut = cuts.upper_bound(address.byte - base); cut != cuts.end() && base + cut->first < end; ++cut)
      offsets.push_back(base + cut->first - address.byte);
    if (offsets.size() > most_lanes) give_up_cutting();
  }
}

std::vector<std::int64_t> Cells::lanes_of(const Transfer& transfer) const {
  if (!transfer.distances.empty()) {
    std::vector<std::int64_t> each_byte(transfer.distances.size() + 1);
    std::iota(each_byte.begin(), each_byte.end(), 0);
    return each_byte;
  }
  std::vector<std::int64_t> offsets{0, transfer.bytes};
  for_each_address(transfer, [&](const Address& address) { add_cuts_within(address, transfer, offsets); });
  std::ranges::sort(offsets);
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return offsets;
}

bool Cells::cut(const Address& address, std::int64_t offset, std::int32_t call) {
  const std::int64_t byte = address.byte + offset;
  if (address.buffer == Buffer::scratch)
    return scratch_[space_of(address.rank, address.is_packets)].cuts.insert(byte).second;
  return cuts_[call].try_emplace(byte % addressing_.calls()[call]).second;
}

void Cells::number_parts() {
  for (std::int32_t call = 0; call < std::ssize(cuts_); ++call) {
    for (std::int32_t number = 0; number < std::ssize(cuts_[call]); ++number) parts_.push_back({number, call});
  }
  std::ranges::sort(parts_);
  std::vector<std::map<std::int64_t, std::int32_t>::iterator> next;
  next.reserve(cuts_.size());
  for (auto& cuts : cuts_) next.push_back(cuts.begin());
  for (std::int32_t cell = 0; cell < std::ssize(parts_); ++cell) (next[parts_[cell].call]++)->second = cell;
}

void Cells::number_pieces(const std::vector<const Transfer*>& transfers) {
  for (const Transfer* transfer : transfers) {
    const std::vector<std::int64_t> offsets = lanes_of(*transfer);
    for_each_address(*transfer, [&](const Address& address) {
      for (std::size_t lane = 1; address.buffer == Buffer::scratch && lane < offsets.size(); ++lane) {
        scratch_[space_of(address.rank, address.is_packets)].pieces.try_emplace(
            address.byte + offsets[lane - 1],
            Scratch::Piece{.end = address.byte + offsets[lane], .first_call = transfer->call});
      }
    });
  }
  std::int32_t next = 0;
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    if (space % 2 == 0) next = 0;
    for (auto& [start, piece] : scratch_[space].pieces) piece.index = next++;
  }
}

Layout Cells::layout() const {
  const CallSizes& calls = addressing_.calls();
  Subdivision cutting{.parts = parts_};
  for (std::size_t call = 0; call < calls.size(); ++call) {
    for (const auto& [start, cell] : cuts_[call]) {
      cutting.is_even = cutting.is_even && start * std::ssize(cuts_[call]) == parts_[cell].number * calls[call] &&
                        calls[call] == calls.front();
    }
  }
  for (Rank rank(0); rank.value < addressing_.plan().ranks(); ++rank.value) {
    std::vector<std::int32_t>& chunks = cutting.scratch_chunks.emplace_back();
    for (const bool is_packets : {false, true}) {
      for (const auto& [start, piece] : scratch_[space_of(rank, is_packets)].pieces)
        chunks.push_back(scratch_chunk_at(addressing_.plan(), {rank, Buffer::scratch, is_packets, start},
                                          addressing_.placement(), calls, piece.first_call));
    }
  }
  return {addressing_.buffers(), addressing_.placement(), std::move(cutting)};
}

CellId Cells::cell_at(const Layout& layout, const Address& address, std::int64_t offset, std::int32_t call) const {
  const std::int64_t byte = address.byte + offset;
  if (address.buffer == Buffer::scratch) {
    return layout.cell(address.rank,
                       {Buffer::scratch, scratch_[space_of(address.rank, address.is_packets)].pieces.at(byte).index});
  }
  const std::int64_t chunk = addressing_.calls()[call];
  const auto first_cell = static_cast<std::int32_t>(byte / chunk * std::ssize(parts_));
  return layout.cell(address.rank, {address.buffer, first_cell + cuts_[call].at(byte % chunk)});
}

std::vector<CellId> Cells::spoiled_by(const Layout& layout, const Address& address, std::int64_t begin,
                                      std::int64_t end) const {
  std::vector<CellId> cells;
  if (address.buffer != Buffer::scratch) return cells;
  begin = address.is_packets ? 2 * (address.byte + begin) : (address.byte + begin) / 2;
  end = address.is_packets ? 2 * (address.byte + end) : (address.byte + end + 1) / 2;
  const auto& others = scratch_[space_of(address.rank, !address.is_packets)].pieces;
  auto piece = others.upper_bound(begin);
  if (piece != others.begin()) --piece;
  for (; piece != others.end() && piece->first < end; ++piece) {
    if (piece->second.end > begin) cells.push_back(layout.cell(address.rank, {Buffer::scratch, piece->second.index}));
  }
  return cells;
}

std::vector<CellExtent> Cells::extents(const Layout& layout) const {
  std::vector<CellExtent> in_chunk(parts_.size());
  for (std::size_t call = 0; call < cuts_.size(); ++call) {
    for (auto cut = cuts_[call].begin(); cut != cuts_[call].end();) {
      const auto [start, cell] = *cut++;
      in_chunk[cell] = {start, (cut == cuts_[call].end() ? addressing_.calls()[call] : cut->first) - start};
    }
  }
  std::vector<CellExtent> extents(layout.cell_count());
  for (CellId cell(0); cell.index() < extents.size(); ++cell.value) {
    const std::size_t offset = layout.location(cell).chunk.offset;
    const std::size_t part = offset % parts_.size();
    const auto chunk = static_cast<std::int64_t>(offset / parts_.size());
    extents[cell.index()] = {chunk * addressing_.calls()[parts_[part].call] + in_chunk[part].byte,
                             in_chunk[part].bytes};
  }
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    for (const auto& [start, piece] : scratch_[space].pieces) {
      extents[layout.cell(Rank(space / 2), {Buffer::scratch, piece.index}).index()] = {start, piece.end - start,
                                                                                       space % 2 == 1};
    }
  }
  return extents;
}

}  // namespace chunkproof::mscclpp
