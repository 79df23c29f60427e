// The schedule that is left when some steps, messages and waits are taken out of another.
//
// A message goes with both its ends, so a fused step can lose one half and keep the other. A wait for a step that is
// gone passes to the step before that one.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "formats/msccl/editing/outline.hpp"

namespace chunkproof::shrink {

struct Selection {
  /// What is left of one step.
  struct Parts {
    bool step = true;
    /// The message that it receives.
    bool message = true;
    bool wait = true;
    /// The step stays as it is, and so keeps its partners.
    bool is_pinned = false;
  };

  /// For each step of the outline.
  std::vector<Parts> parts;
  /// Blocks that stay with the peers that they declare, each named by its step 0.
  std::set<StepRef> pinned_blocks;
  /// Whether to drop empty blocks, and the `hasdep` that nothing waits for.
  bool drops_blocks = false;
  bool drops_flags = false;
  /// Idle ranks from this one on are dropped, and the others close up.
  std::optional<Rank> drops_ranks_from;

  Parts& operator[](msccl::StepIndex step) { return parts[step.index()]; }
  const Parts& operator[](msccl::StepIndex step) const { return parts[step.index()]; }
};

struct Excerpt {
  /// Its elements keep their positions in the original file.
  msccl::Schedule schedule;
  std::map<StepRef, msccl::StepIndex> origins;
};

Excerpt excerpt_of(const Outline& outline, const Selection& selection);

}  // namespace chunkproof::shrink
