// The edits that a diagnosis suggests, the likeliest first. They are guesses, and the search tries each.
#pragma once

#include <vector>

#include "formats/msccl/editing/edits.hpp"
#include "tools/repair/diagnosis.hpp"

namespace chunkproof::repair {

/// Where proposals go.
class ProposalSink {
 public:
  virtual ~ProposalSink() = default;

  virtual void offer(const Edit& edit) = 0;
  /// Counts one dry run against the search's bound.
  virtual void count_dry_run() = 0;
  /// Whether more offers are in vain, since one has mended everything or the bound is reached.
  virtual bool is_over() const = 0;
};

/// For blocks and steps that do not fit their partners, their buffers or the loaders.
void propose_wiring(const Diagnosis& diagnosis, ProposalSink& sink);

void propose_against_hangs(const Diagnosis& diagnosis, bool may_narrow, ProposalSink& sink);
void propose_waits(const Diagnosis& diagnosis, ProposalSink& sink);

/// Other operands, and other types with the same messages.
void propose_operands(const Diagnosis& diagnosis, ProposalSink& sink);

/// The step with each other type that moves data.
std::vector<msccl::Step> with_other_types(const msccl::Step& step);
/// The step with one operand that it uses moved by a chunk or by its count, or to another buffer.
std::vector<msccl::Step> with_nearby_operands(const msccl::Gpu& gpu, const msccl::Step& step);

}  // namespace chunkproof::repair
