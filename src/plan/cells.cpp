#include "plan/cells.hpp"

#include <algorithm>

namespace chunkproof {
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

Cells::Cells(const std::vector<const Transfer*>& transfers, const Addressing& addressing, std::int32_t ranks,
             const Deadline& deadline)
    : addressing_(addressing), scratch_(2 * static_cast<std::size_t>(ranks)) {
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
        for (const std::int64_t offset : offsets) has_cut = cut(address, offset) || has_cut;
      });
    }
  }
  number_pieces(transfers);
}

void Cells::add_cuts_within(const Address& address, std::int64_t bytes, std::vector<std::int64_t>& offsets) const {
  const std::int64_t end = address.byte + bytes;
  if (address.buffer == Buffer::scratch) {
    const std::set<std::int64_t>& cuts = scratch_[space_of(address.rank, address.is_packets)].cuts;
    for (auto cut = cuts.upper_bound(address.byte); cut != cuts.end() && *cut < end; ++cut)
      offsets.push_back(*cut - address.byte);
    return;
  }
  const std::int64_t chunk = addressing_.chunk_bytes();
  for (std::int64_t base = address.byte - address.byte % chunk; base < end; base += chunk) {
    for (auto part = parts_.upper_bound(address.byte - base); part != parts_.end() && base + part->first < end;
         ++part) {
      offsets.push_back(base + part->first - address.byte);
    }
    if (offsets.size() > most_lanes) give_up_cutting();
  }
}

std::vector<std::int64_t> Cells::lanes_of(const Transfer& transfer) const {
  std::vector<std::int64_t> offsets{0, transfer.bytes};
  for_each_address(transfer, [&](const Address& address) { add_cuts_within(address, transfer.bytes, offsets); });
  std::ranges::sort(offsets);
  offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
  return offsets;
}

bool Cells::cut(const Address& address, std::int64_t offset) {
  const std::int64_t byte = address.byte + offset;
  if (address.buffer == Buffer::scratch)
    return scratch_[space_of(address.rank, address.is_packets)].cuts.insert(byte).second;
  return parts_.try_emplace(byte % addressing_.chunk_bytes()).second;
}

void Cells::number_pieces(const std::vector<const Transfer*>& transfers) {
  std::int32_t next = 0;
  for (auto& [start, number] : parts_) number = next++;
  for (const Transfer* transfer : transfers) {
    const std::vector<std::int64_t> offsets = lanes_of(*transfer);
    for_each_address(*transfer, [&](const Address& address) {
      for (std::size_t lane = 1; address.buffer == Buffer::scratch && lane < offsets.size(); ++lane) {
        scratch_[space_of(address.rank, address.is_packets)].pieces[address.byte + offsets[lane - 1]].end =
            address.byte + offsets[lane];
      }
    });
  }
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    if (space % 2 == 0) next = 0;
    for (auto& [start, piece] : scratch_[space].pieces) piece.index = next++;
  }
}

Layout Cells::layout(const std::vector<BufferSizes>& sizes, Placement placement, std::int32_t calls) const {
  Subdivision cutting{.parts = static_cast<std::int32_t>(parts_.size()), .calls = calls};
  cutting.is_even = std::ranges::all_of(
      parts_, [&](const auto& part) { return part.first * cutting.parts == part.second * addressing_.chunk_bytes(); });
  for (Rank rank(0); rank.index() < sizes.size(); ++rank.value) {
    std::vector<std::int32_t>& chunks = cutting.scratch_chunks.emplace_back();
    for (const auto& [start, piece] : scratch_[space_of(rank, false)].pieces)
      chunks.push_back(addressing_.scratch_chunk_at(rank, start));
    for (const auto& [start, piece] : scratch_[space_of(rank, true)].pieces)
      chunks.push_back(addressing_.scratch_chunk_at(rank, 2 * start) / 2);
  }
  return {sizes, placement, std::move(cutting)};
}

CellId Cells::cell_at(const Layout& layout, const Address& address, std::int64_t offset, std::int32_t call) const {
  const std::int64_t byte = address.byte + offset;
  if (address.buffer == Buffer::scratch) {
    return layout.cell(address.rank,
                       {Buffer::scratch, scratch_[space_of(address.rank, address.is_packets)].pieces.at(byte).index});
  }
  const auto chunk = static_cast<std::int32_t>(byte / addressing_.chunk_bytes());
  return layout.cell(address.rank, {address.buffer, layout.cutting().offset_of(
                                                        chunk, parts_.at(byte % addressing_.chunk_bytes()), call)});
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

std::vector<double> Cells::shares(const Layout& layout) const {
  const auto share = [&](std::int64_t bytes) {
    return static_cast<double>(bytes) / static_cast<double>(addressing_.chunk_bytes());
  };
  std::vector<double> of_part;
  for (auto part = parts_.begin(); part != parts_.end();) {
    const std::int64_t start = (part++)->first;
    of_part.push_back(share((part == parts_.end() ? addressing_.chunk_bytes() : part->first) - start));
  }
  std::vector<double> shares(layout.cell_count());
  for (CellId cell(0); cell.index() < shares.size(); ++cell.value) {
    shares[cell.index()] =
        of_part[static_cast<std::size_t>(layout.cutting().part_at(layout.location(cell).chunk.offset))];
  }
  for (std::size_t space = 0; space < scratch_.size(); ++space) {
    for (const auto& [start, piece] : scratch_[space].pieces) {
      shares[layout.cell(Rank(space / 2), {Buffer::scratch, piece.index}).index()] = share(piece.end - start);
    }
  }
  return shares;
}

}  // namespace chunkproof
