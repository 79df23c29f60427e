// The edits that a diagnosis suggests, the likeliest first. They are guesses, and the search tries each.
#pragma once

#include <vector>

#include "tools/repair/diagnosis.hpp"
#include "tools/repair/edits.hpp"

namespace chunkproof {

/// Where proposals go.
class Audition {
 public:
  virtual ~Audition() = default;

  virtual void offer(const Edit& edit) = 0;
  /// Counts one rehearsal against the search's bound.
  virtual void count_rehearsal() = 0;
  /// Whether more offers are in vain, since one has mended everything or the bound is reached.
  virtual bool is_over() const = 0;
};

/// For blocks and steps that do not fit their partners, their buffers or the loaders.
void propose_wiring(const Diagnosis& diagnosis, Audition& audition);

void propose_against_hangs(const Diagnosis& diagnosis, bool may_narrow, Audition& audition);
void propose_waits(const Diagnosis& diagnosis, Audition& audition);

/// Other operands, and other types with the same messages.
void propose_operands(const Diagnosis& diagnosis, Audition& audition);

/// The step with each other type that moves data.
std::vector<Step> with_other_types(const Step& step);
/// The step with one operand that it uses moved by a chunk or by its count, or to another buffer.
std::vector<Step> with_nearby_operands(const Gpu& gpu, const Step& step);

}  // namespace chunkproof
