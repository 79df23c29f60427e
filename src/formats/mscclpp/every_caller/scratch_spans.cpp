#include "formats/mscclpp/every_caller/scratch_spans.hpp"

namespace chunkproof::mscclpp {

ScratchSpan span_of(const Plan& plan, StepRef step, const Flow& flow, const FlowEnd& end) {
  const bool has_rings = plan.reuses_scratch && end.first.buffer == Buffer::scratch;
  return {.first_chunk = end.first.offset,
          .operand_chunks = end.size,
          .flow_chunks = flow.size,
          .slice = plan.op(step).slice,
          .is_packets = end.is_packets,
          .ring = has_rings ? std::optional(ring_bytes(plan, step.rank)) : std::nullopt,
          .wraps = has_rings && end.wraps};
}

Condition hold_byte(const Plan& plan, const ScratchSpans& spans, const Amount& chunk_bytes, const Amount& byte) {
  Condition holds = known(false);
  for (const ScratchSpan& span : spans) {
    const Amount stride = span.ring ? smaller(chunk_bytes, *span.ring) : chunk_bytes;
    const Amount offset = (span.is_packets ? byte / 2 : byte) - stride * span.first_chunk;
    const Amount start = slice_start(plan, span.operand_chunks, span.slice, chunk_bytes);
    const Amount length = slice_length(plan, span.flow_chunks, span.slice, chunk_bytes);
    Condition is_within = start <= offset && offset < start + length;
    if (span.wraps) {
      is_within = is_within && offset < start + *span.ring;
    } else if (span.chunk) {
      is_within = is_within && chunk_bytes * *span.chunk <= offset && offset < chunk_bytes * (*span.chunk + 1);
    }
    holds = holds || is_within;
  }
  return holds;
}

}  // namespace chunkproof::mscclpp
