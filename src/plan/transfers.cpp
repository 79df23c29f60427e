#include "plan/transfers.hpp"

#include <algorithm>

#include "support/byte_size.hpp"
#include "support/error.hpp"

namespace chunkproof {
namespace {

using Where = PlanOperand::Where;

/// The area that plans with reuse_resources share, and the part of it that is divided into rings.
constexpr std::int64_t shared_scratch_bytes = 128 * mib;
constexpr std::int64_t ring_area_bytes = 64 * mib;

std::int64_t divided_up(std::int64_t amount, std::int64_t parts) {
  return (amount + parts - 1) / parts;
}

}  // namespace

std::int64_t ring_bytes(const Plan& plan, const PlanGpu& gpu) {
  const std::int64_t area = ring_area_bytes / (plan.alternates_scratch ? 2 : 1);
  return divided_up(divided_up(area, std::max(1, gpu.scratch_chunks)), plan.alignment) * plan.alignment;
}

std::int64_t rounds_of(const PlanOp::Loop& loop, std::int64_t chunk_bytes) {
  return divided_up(loop.chunks * chunk_bytes, loop.unit_bytes);
}

class Addressing::Operation {
 public:
  Operation(Addressing& addressing, const Turn& turn, std::optional<std::int64_t> unit_bytes)
      : all_(addressing), plan_(addressing.plan_), turn_(turn), op_(plan_.op(turn.step)) {
    if (!moves_packets(op_.type)) unit_bytes_ = unit_bytes;
  }

  std::vector<Transfer> transfers() && {
    using enum OpType;
    const std::vector<PlanOperand>& from = op_.sources;
    const std::vector<PlanOperand>& to = op_.destinations;
    switch (op_.type) {
      case put:
      case pws:
      case pwsf:
        for (std::size_t entry = 0; entry < to.size(); ++entry) add_put(from[entry], to[entry]);
        break;
      case get:
        for (std::size_t entry = 0; entry < to.size(); ++entry) add_get(from[entry], to[entry]);
        break;
      case ppkt:
        for (std::size_t entry = 0; entry < to.size(); ++entry) add_packet_put(from[entry], to[entry]);
        break;
      case rppkt:
        for (std::size_t entry = 0; entry < to.size(); ++entry) {
          if (entry == 0 || op_.is_queued()) packets(open(from[0]).sources, from[0]);
          packets(made_.back().destinations, to[entry]);
        }
        break;
      default:
        add_sum();
    }
    if (!is_in_bounds_) made_.clear();
    return std::move(made_);
  }

 private:
  Rank own() const { return turn_.step.rank; }

  std::int64_t slice_start(const PlanOperand& operand, std::int64_t slice) const {
    const std::int64_t units = operand.size * all_.chunk_bytes_ / plan_.alignment;
    return (slice * (units / op_.slice.count) + std::min(slice, units % op_.slice.count)) * plan_.alignment;
  }

  std::int64_t start(const PlanOperand& operand) const {
    const std::int64_t stride =
        operand.first.buffer == Buffer::scratch ? all_.scratch_stride(own()) : all_.chunk_bytes_;
    return operand.first.offset * stride + slice_start(operand, op_.slice.index);
  }

  /// How far a pipeline has moved on in an operand that it takes to lie in `buffer`.
  std::int64_t window(Buffer buffer) const {
    const std::int64_t offset = turn_.round * unit_bytes_.value_or(0);
    return plan_.reuses_scratch && buffer == Buffer::scratch ? offset % ring_bytes(plan_, plan_.gpus[own().index()])
                                                             : offset;
  }

  std::int64_t windowed(const PlanOperand& operand) const { return start(operand) + window(operand.first.buffer); }

  Transfer& open(const PlanOperand& measure) {
    std::int64_t bytes = slice_start(measure, op_.slice.index + 1) - slice_start(measure, op_.slice.index);
    if (unit_bytes_) {
      // What is left is unsigned, so past the operand's end it wraps.
      const std::int64_t left = bytes - turn_.round * *unit_bytes_;
      bytes = left < 0 ? *unit_bytes_ : std::min(left, *unit_bytes_);
    }
    Transfer::Width width = moves_packets(op_.type) ? Transfer::Width::packet : Transfer::Width::plain;
    if (op_.type == OpType::glres) width = Transfer::Width::multicast;
    return made_.emplace_back(Transfer{.bytes = bytes, .width = width});
  }

  void add(std::vector<Address>& list, Address address, bool follows_half) {
    const BufferSizes& sizes = all_.sizes_[address.rank.index()];
    const std::int64_t scale = address.is_packets ? 2 : 1;
    const bool is_scratch = address.buffer == Buffer::scratch;
    const std::int64_t chunks = address.buffer == Buffer::input ? sizes.input : sizes.output;
    const std::int64_t room = is_scratch ? all_.scratch_bytes(address.rank) : chunks * all_.chunk_bytes_;
    if (made_.back().bytes > 0 && (address.byte + made_.back().bytes) * scale > room && is_in_bounds_) {
      is_in_bounds_ = false;
      const std::int64_t stride = is_scratch ? all_.scratch_stride(own()) : all_.chunk_bytes_;
      const auto chunk = static_cast<std::int32_t>(std::min<std::int64_t>(std::max(address.byte, room / scale) / stride,
                                                                          std::numeric_limits<std::int32_t>::max()));
      all_.overruns_.push_back({turn_, {address.rank, {address.buffer, chunk}}, address.is_packets});
    }
    if (is_scratch && follows_half && plan_.alternates_scratch && turn_.call % 2 == 1) {
      address.byte += all_.second_half(own()) / scale;
    }
    if (!is_scratch && all_.placement_ == Placement::in_place && chunks < std::max(sizes.input, sizes.output)) {
      // The executor adds its own rank's offset within the larger buffer, also to a peer's address.
      const std::int64_t overlay = all_.sizes_[own().index()].overlay_offset;
      address.buffer = address.buffer == Buffer::input ? Buffer::output : Buffer::input;
      address.byte += overlay * all_.chunk_bytes_;
    }
    list.push_back(address);
  }

  /// Only the threads' own loads and stores of plain data follow the half of a double scratch.
  void plain(std::vector<Address>& list, const PlanOperand& operand, Buffer buffer, std::int64_t byte) {
    for (const Rank rank : operand.ranks) {
      add(list, {rank, buffer, false, byte}, operand.where == Where::local && !op_.is_queued());
    }
  }

  void plain(std::vector<Address>& list, const PlanOperand& operand) {
    plain(list, operand, operand.first.buffer, windowed(operand));
  }

  void packets(std::vector<Address>& list, const PlanOperand& operand) {
    if (operand.first.buffer != Buffer::scratch) {
      throw Undecided(fmt::format("{} has packets outside scratch, which are not modelled", op_.path));
    }
    for (const Rank rank : operand.ranks) add(list, {rank, Buffer::scratch, true, start(operand)}, true);
  }

  void add_put(const PlanOperand& source, const PlanOperand& destination) {
    Transfer& transfer = open(destination);
    plain(transfer.sources, source, (op_.is_queued() ? source : op_.sources[0]).first.buffer, windowed(source));
    plain(transfer.destinations, destination);
  }

  /// Each side gets the other's offset.
  void add_get(const PlanOperand& source, const PlanOperand& destination) {
    Transfer& transfer = open(source);
    plain(transfer.sources, source, source.first.buffer, windowed(destination));
    plain(transfer.destinations, destination, destination.first.buffer, windowed(source));
  }

  void add_packet_put(const PlanOperand& source, const PlanOperand& destination) {
    Transfer& transfer = open(source);
    op_.is_queued() ? packets(transfer.sources, source)
                    : plain(transfer.sources, source, op_.sources[0].first.buffer, start(source));
    packets(transfer.destinations, destination);
  }

  /// `re` and `res` decide whether a later source wraps by the destination in its position, whose id passes for a type.
  Buffer buffer_taken_for(std::size_t source) const {
    const bool is_scratch =
        source < op_.destinations.size() && op_.destinations[source].slot == static_cast<int>(Buffer::scratch);
    return is_scratch ? Buffer::scratch : Buffer::input;
  }

  void add_sum() {
    using enum OpType;
    const OpType type = op_.type;
    const std::vector<PlanOperand>& from = op_.sources;
    const std::vector<PlanOperand>& to = op_.destinations;
    const bool adds_packets = type == repkt || type == respkt || type == recpkt || type == recspkt;
    Transfer& transfer = open(from[0]);
    for (std::size_t index = 1; adds_packets && index < from.size(); ++index) packets(transfer.sources, from[index]);
    type == upkt || type == gstorepkt ? packets(transfer.sources, from[0]) : plain(transfer.sources, from[0]);
    for (std::size_t index = 1; index < from.size(); ++index) {
      if (type == rre || type == rres) plain(transfer.sources, from[index]);
      if (type != re && type != res) continue;
      plain(transfer.sources, from[index], from[index].first.buffer,
            start(from[index]) + window(buffer_taken_for(index)));
    }

    type == cpkt || type == gstorepkt ? packets(transfer.destinations, to[0]) : plain(transfer.destinations, to[0]);
    for (std::size_t index = 1; index < to.size(); ++index) {
      if (type == res || type == rres) plain(transfer.destinations, to[index]);
      if (type == respkt || type == recspkt || (type == recpkt && index == 1))
        packets(transfer.destinations, to[index]);
    }
  }

  Addressing& all_;
  const Plan& plan_;
  const Turn& turn_;
  const PlanOp& op_;
  /// Packet operations ignore a pipeline's window.
  std::optional<std::int64_t> unit_bytes_;
  std::vector<Transfer> made_;
  bool is_in_bounds_ = true;
};

std::vector<Transfer> Addressing::transfers_of(const Turn& turn, std::optional<std::int64_t> unit_bytes) {
  return Operation(*this, turn, unit_bytes).transfers();
}

std::int64_t Addressing::scratch_stride(Rank rank) const {
  return plan_.reuses_scratch ? std::min(chunk_bytes_, ring_bytes(plan_, plan_.gpus[rank.index()])) : chunk_bytes_;
}

std::int64_t Addressing::scratch_bytes(Rank rank) const {
  const std::int64_t chunks = plan_.gpus[rank.index()].scratch_chunks;
  if (chunks > 0 && scratch_stride(rank) < chunk_bytes_)
    return shared_scratch_bytes / (plan_.alternates_scratch ? 2 : 1);
  return chunks * chunk_bytes_ * (plan_.has_room_for_packets ? 2 : 1);
}

std::int64_t Addressing::second_half(Rank rank) const {
  return plan_.reuses_scratch ? shared_scratch_bytes / 2 : scratch_bytes(rank);
}

std::int32_t Addressing::scratch_chunk_at(Rank rank, std::int64_t byte) const {
  if (plan_.alternates_scratch && byte >= second_half(rank)) byte -= second_half(rank);
  return static_cast<std::int32_t>(byte / scratch_stride(rank));
}

}  // namespace chunkproof
