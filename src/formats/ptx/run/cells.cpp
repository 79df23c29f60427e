#include "formats/ptx/run/cells.hpp"

#include <algorithm>
#include <numeric>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

/// An address, and how many more accesses cover the byte there than the one before it.
using Cut = std::pair<Address, std::int32_t>;

std::vector<Cut> cuts_of(const Recording& recording) {
  std::vector<Cut> cuts;
  for (const Record& record : recording.records) {
    for (const Touch& touch : record.touches) {
      tick();
      if (touch.role == Touch::Role::result) continue;
      cuts.emplace_back(touch.address, 1);
      cuts.emplace_back(touch.address + touch.size, -1);
      for (std::size_t at = 1; touch.changes_memory() && at < touch.size; ++at) {
        if (datum_of(touch.bytes[at]) != datum_of(touch.bytes[at - 1])) cuts.emplace_back(touch.address + at, 0);
      }
    }
  }
  const Host& host = recording.host;
  for (AllocationId allocation(0); allocation.index() < host.allocations.size(); ++allocation.value) {
    for (Rank rank(0); rank.value < host.ranks; ++rank.value) {
      const Allocation::Content& content = host.allocations[allocation.index()].contents[rank.index()];
      if (content.fill.empty())
        cuts.emplace_back(GlobalAddress{allocation, rank, std::ssize(content.data)}.address(), 0);
    }
  }
  std::sort(cuts.begin(), cuts.end());
  return cuts;
}

}  // namespace

Cells::Cells(const Recording& recording)
    : recording_(recording), pieces_of_rank_(static_cast<std::size_t>(recording.host.ranks)) {
  const Host& host = recording.host;
  const std::vector<Cut> cuts = cuts_of(recording);
  std::int64_t covering = 0;
  for (std::size_t at = 0; at + 1 < cuts.size(); ++at) {
    covering += cuts[at].second;
    const Address address = cuts[at].first;
    if (covering == 0 || cuts[at + 1].first == address) continue;
    pieces_of_rank_[owner_of(address, host).index()].push_back(static_cast<std::uint32_t>(pieces_.size()));
    pieces_.push_back({address, static_cast<std::uint32_t>(cuts[at + 1].first - address)});
  }

  Subdivision cutting{.parts = {}};
  for (std::int32_t call = 0; call < std::ssize(host.calls); ++call) cutting.parts.push_back({0, call});
  for (const std::vector<std::uint32_t>& own : pieces_of_rank_) {
    std::vector<std::int32_t>& chunks = cutting.scratch_chunks.emplace_back(own.size());
    std::iota(chunks.begin(), chunks.end(), 0);
  }
  cutting.scratch_name = [this](Location cell) {
    return address_text(piece_of(layout_->cell(cell.rank, cell.chunk))->address, recording_.host);
  };
  const BufferSizes sizes{static_cast<std::int32_t>(host.input_elements),
                          static_cast<std::int32_t>(host.output_elements)};
  layout_ = std::make_unique<Layout>(std::vector(pieces_of_rank_.size(), sizes), recording.setting().placement,
                                     std::move(cutting));
  for (Rank rank(0); rank.value < host.ranks; ++rank.value) {
    std::int32_t offset = 0;
    for (const std::uint32_t piece : pieces_of_rank_[rank.index()])
      pieces_[piece].cell = layout_->cell(rank, {Buffer::scratch, offset++});
  }
}

std::span<const Cells::Piece> Cells::overlapping(Address address, std::uint32_t size) const {
  const auto first =
      std::ranges::partition_point(pieces_, [&](const Piece& piece) { return piece.address + piece.size <= address; });
  return {first,
          std::find_if(first, pieces_.end(), [&](const Piece& piece) { return piece.address >= address + size; })};
}

const Cells::Piece* Cells::piece_of(CellId cell) const {
  const Location location = layout_->location(cell);
  if (location.chunk.buffer != Buffer::scratch) return nullptr;
  return &pieces_[pieces_of_rank_[location.rank.index()][static_cast<std::size_t>(location.chunk.offset)]];
}

CellId Cells::output_cell(Rank rank, std::int64_t element, std::int32_t call) const {
  return layout_->cell(rank,
                       {Buffer::output, static_cast<std::int32_t>(element * std::ssize(recording_.host.calls) + call)});
}

CellId Cells::input_cell(std::size_t number) const {
  const std::size_t on_rank = Input{Rank(1)}.number(recording_.host);
  return layout_->cell(Rank(number / on_rank), {Buffer::input, static_cast<std::int32_t>(number % on_rank)});
}

Specification Cells::specification() const {
  const Host& host = recording_.host;
  Specification specification;
  std::vector<Maybe<GoalId>> goal_starting_with(layout_->cell_count());
  for (Rank rank(0); rank.value < host.ranks; ++rank.value) {
    for (std::int32_t offset = 0; offset < layout_->size(rank, Buffer::output); ++offset) {
      const std::int32_t number = layout_->cutting().part_at(offset).call;
      const Call& call = host.call(number);
      const std::int64_t element = offset / std::ssize(host.calls);
      if (element >= call.output_elements || is_opaque(recording_.machine->output(rank, element, number))) continue;

      const std::vector<Input> inputs = contributions_to(rank, element, number, host);
      const auto term_of = [&](const Input& input) { return Term{input_cell(input.number(host))}; };
      Maybe<GoalId>& goal = goal_starting_with[term_of(inputs.front()).source.index()];
      if (!goal) goal = specification.add_goal(transformed(inputs, term_of));
      specification.add_output({rank, offset, *goal});
    }
  }
  return specification;
}

}  // namespace chunkproof::ptx
