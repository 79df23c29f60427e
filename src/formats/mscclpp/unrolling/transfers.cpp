#include "formats/mscclpp/unrolling/transfers.hpp"

#include <algorithm>

namespace chunkproof::mscclpp {
namespace {

/// A rank's scratch, or one half of a double one, in allocations that just hold such chunks.
std::int64_t scratch_bytes(const Plan& plan, Rank rank, std::int64_t chunk_bytes) {
  if (plan.reuses_scratch) return shared_scratch_bytes / (plan.alternates_scratch ? 2 : 1);
  return plan.gpus[rank.index()].scratch_chunks * chunk_bytes * (plan.has_room_for_packets ? 2 : 1);
}

/// The allocations, and with them the scratch, hold the largest call.
std::int64_t second_half(const Plan& plan, Rank rank, Placement placement, const CallSizes& calls) {
  return plan.reuses_scratch ? shared_scratch_bytes / 2
                             : chunks_in_half(plan, rank, placement) * std::ranges::max(calls);
}

/// Bytes outside whole words go to other threads, depending on the alignment, the length and the kind of operation.
std::int64_t dealing_of(const PlanOp& op, const Transfer& transfer) {
  if (transfer.width != Width::plain || transfer.bytes == 0) return 0;
  const std::int64_t shift =
      transfer.sources.front().byte % word_bytes * word_bytes + transfer.destinations.front().byte % word_bytes;
  if (shift == 0 && transfer.bytes % word_bytes == 0) return 0;
  const std::int64_t kind = op.code().routine == Routine::sum ? 1 : op.code().routine == Routine::switch_store ? 2 : 0;
  return (transfer.bytes * word_bytes * word_bytes + shift) * 3 + kind;
}

}  // namespace

std::int32_t scratch_chunk_at(const Plan& plan, const Address& address, Placement placement, const CallSizes& calls,
                              std::int32_t call) {
  const std::int32_t scale = address.is_packets ? 2 : 1;
  std::int64_t byte = scale * address.byte;
  const std::int64_t half = second_half(plan, address.rank, placement, calls);
  if (plan.alternates_scratch && byte >= half) byte -= half;
  const std::int64_t stride = scratch_stride(plan, address.rank, calls[call]).value;
  const std::int64_t chunk = byte / (stride > 0 ? stride : calls[call]);
  return static_cast<std::int32_t>(std::min<std::int64_t>(chunk, std::numeric_limits<std::int32_t>::max()) / scale);
}

std::int64_t Addressing::room_for(const FlowEnd& end, std::int32_t call) const {
  if (end.buffer == Buffer::scratch) return scratch_bytes(plan, end.rank, calls[call]) / (end.is_packets ? 2 : 1);
  const BufferSizes& sizes = buffers[end.rank.index()];
  return (end.buffer == Buffer::input ? sizes.input : sizes.output) * calls[call];
}

Transfer Addressing::place(const Turn& turn, const Flow& flow, const std::function<std::int64_t(const FlowEnd&)>& start,
                           std::int64_t bytes) {
  Transfer transfer{.bytes = bytes, .width = flow.width, .call = turn.call};
  const Bases bases{buffers, placement};
  transfer.sources.reserve(flow.sources.size());
  transfer.destinations.reserve(flow.destinations.size());
  flow.for_each_end([&](const FlowEnd& end, bool is_written) {
    Address address{end.rank, end.buffer, end.is_packets, start(end)};
    if (const std::int64_t room = room_for(end, turn.call); transfer.bytes > 0 && address.byte + bytes > room) {
      const std::int64_t chunk = std::min<std::int64_t>(std::max(address.byte, room) / calls[turn.call],
                                                        std::numeric_limits<std::int32_t>::max());
      faults.push_back({turn, Location{end.rank, {end.buffer, static_cast<std::int32_t>(chunk)}}, end.is_packets});
      transfer.bytes = 0;
    }
    if (end.buffer == Buffer::scratch && end.follows_half && launching.number_of(turn.call) % 2 == 1)
      address.byte += second_half(plan, turn.step.rank, placement, calls) / (end.is_packets ? 2 : 1);
    if (bases.is_overlaid(end.rank, end.buffer))
      address.buffer = end.buffer == Buffer::input ? Buffer::output : Buffer::input;
    address.byte += end.base * calls[turn.call];
    std::vector<Address>& side = is_written ? transfer.destinations : transfer.sources;
    side.push_back(address);
  });
  return transfer;
}

std::vector<Transfer> Addressing::transfers_of(const Turn& turn) {
  const PlanOp& op = plan.op(turn.step);
  const Offsets offsets(plan, turn.step, calls[turn.call], turn.round, launching.executor);
  const bool has_whole_words = plan.alignment % word_bytes == 0 && op.loop.unit_bytes % word_bytes == 0;
  const std::size_t faults_before = faults.size();
  std::vector<Transfer> transfers;
  for (const Flow& flow : flows.of(turn.step)) {
    const auto start = [&](const FlowEnd& end) { return offsets.start(end).value; };
    transfers.push_back(place(turn, flow, start, offsets.length(flow).value));
    transfers.back().dealing = dealing_of(op, transfers.back());
    if (!has_whole_words && splits_words(op, flow, offsets).holds()) faults.push_back({turn});
    if (faults.size() > faults_before) return {};
  }
  return transfers;
}

}  // namespace chunkproof::mscclpp
