// Delta debugging: takes parts out of a schedule for as long as its finding stays and no other fault grows.
#pragma once

#include "core/options.hpp"
#include "formats/msccl/editing/excerpt_text.hpp"
#include "support/deadline.hpp"
#include "tools/shrink/target.hpp"

namespace chunkproof::shrink {

struct Reduction {
  Excerpt excerpt;
  std::size_t candidates_tried = 0;
  /// False if time ran out, so that more may go.
  bool is_finished = true;
};

/// Throws Undecided if the finding does not survive being written anew.
Reduction reduce(const Outline& outline, const Target& target, const Quotation& quotation, const CheckOptions& options,
                 const Deadline& deadline);

}  // namespace chunkproof::shrink
