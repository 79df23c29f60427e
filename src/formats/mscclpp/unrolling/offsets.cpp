#include "formats/mscclpp/unrolling/offsets.hpp"

namespace chunkproof::mscclpp {
namespace {

/// The part of the shared area that is divided into rings.
constexpr std::int64_t ring_area_bytes = 64 * mib;

Amount divided_up(const Amount& amount, std::int64_t parts) {
  return (amount + (parts - 1)) / parts;
}

}  // namespace

std::int64_t ring_bytes(const Plan& plan, Rank rank) {
  const std::int32_t chunks = plan.gpus[rank.index()].scratch_chunks;
  if (chunks == 0) return 0;
  const std::int64_t area = ring_area_bytes / (plan.alternates_scratch ? 2 : 1);
  return divided_up(divided_up(area, chunks), plan.alignment).value * plan.alignment;
}

Amount scratch_stride(const Plan& plan, Rank rank, const Amount& chunk_bytes) {
  return plan.reuses_scratch ? smaller(chunk_bytes, ring_bytes(plan, rank)) : chunk_bytes;
}

std::int64_t chunks_in_half(const Plan& plan, Rank rank, Placement placement) {
  const PlanGpu& gpu = plan.gpus[rank.index()];
  const std::int64_t chunks = gpu.scratch_chunks * (plan.has_room_for_packets ? 2 : 1);
  if (placement == Placement::out_of_place || gpu.output_chunks <= gpu.input_chunks || gpu.input_chunks == 0)
    return chunks;
  return chunks * divided_up(gpu.output_chunks, gpu.input_chunks).value;
}

Amount rounds_of(const PlanOp::Loop& loop, const Amount& chunk_bytes) {
  return divided_up(chunk_bytes * loop.chunks, loop.unit_bytes);
}

Amount slice_start(const Plan& plan, std::int32_t chunks, PlanOp::Slice slice, const Amount& chunk_bytes) {
  if (slice.index == 0) return 0;
  if (slice.index == slice.count) return chunk_bytes * chunks;
  const Amount units = chunk_bytes * chunks / plan.alignment;
  return (units / slice.count * slice.index + smaller(slice.index, units % slice.count)) * plan.alignment;
}

Amount slice_length(const Plan& plan, std::int32_t chunks, PlanOp::Slice slice, const Amount& chunk_bytes) {
  return slice_start(plan, chunks, {slice.index + 1, slice.count}, chunk_bytes) -
         slice_start(plan, chunks, slice, chunk_bytes);
}

// Where an operand has fewer units than slices, the releases count its slices round and round.
Amount Offsets::slice_start(std::int32_t chunks, std::int32_t index) const {
  const std::int64_t units = chunk_bytes_.value * chunks / plan_.alignment;
  if (executor_ != Executor::main && 0 < units && units < op_.slice.count) return index % units * plan_.alignment;
  return mscclpp::slice_start(plan_, chunks, {index, op_.slice.count}, chunk_bytes_);
}

Amount Offsets::slice_length(const Flow& flow) const {
  const Amount length = slice_start(flow.size, op_.slice.index + 1) - slice_start(flow.size, op_.slice.index);
  // A length is unsigned, and has 32 bits.
  return length.value < 0 ? length + (std::int64_t{1} << 32) : length;
}

Amount Offsets::start(const FlowEnd& end) const {
  const std::int64_t ring = end.wraps ? ring_bytes(plan_, rank_) : 0;
  const Amount stride = end.first.buffer == Buffer::scratch ? scratch_stride(plan_, rank_, chunk_bytes_) : chunk_bytes_;
  return stride * end.first.offset + slice_start(end.size, op_.slice.index) + (ring > 0 ? window() % ring : window());
}

Amount Offsets::length(const Flow& flow) const {
  if (!op_.has_window()) return slice_length(flow);
  return choice(is_past_slice(flow), op_.loop.unit_bytes, smaller(slice_length(flow) - window(), op_.loop.unit_bytes));
}

Condition Offsets::is_past_slice(const Flow& flow) const {
  return op_.has_window() ? slice_length(flow) < window() : known(false);
}

}  // namespace chunkproof::mscclpp
