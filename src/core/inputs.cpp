#include <fmt/format.h>

#include "core/common_rules.hpp"

namespace chunkproof::inline core {

bool overwrites_input(const BufferSizes& sizes, Placement placement, Operand first, std::int32_t count) {
  if (first.buffer != Buffer::input || count == 0) return false;
  if (placement == Placement::out_of_place) return true;
  if (sizes.input <= sizes.output || sizes.output == 0) return false;
  return first.offset < sizes.overlay_offset ||
         std::int64_t{first.offset} + count > sizes.overlay_offset + sizes.output;
}

Finding overwritten_input(Rank owner, Placement placement, ShownStep writer) {
  if (placement == Placement::in_place) {
    return {.severity = Severity::warning,
            .message = fmt::format("in place, rank {} loses input outside its output, which NCCL would keep", owner),
            .advice = "keep partial sums in scratch, if callers read that input again",
            .steps = {std::move(writer)}};
  }
  return {.message = fmt::format("rank {} loses its input, which an out-of-place caller expects to keep", owner),
          .advice = "work in the output or in scratch",
          .steps = {std::move(writer)},
          .way_out = Kind::input_overwritten};
}

}  // namespace chunkproof::inline core
