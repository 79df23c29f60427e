// RCCL under LL, where a send ends without a barrier.
//
// The block's threads go on one by one, and its flag may rise, while others still read the send's source. Those loads
// are over at the block's next barrier: the start of a send or of a step that waits, or the end of a receive, copy or
// sum. That is said here in the terms of an ordinary schedule. Each block hands its sends to a helper block, and waits
// for the helper where RCCL has a barrier. So the same lowering, interpreter and certificates serve.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/finding.hpp"
#include "formats/msccl/schedule.hpp"
#include "ir/interpreter.hpp"

namespace chunkproof::msccl {

/// RCCL launches no other schedule.
bool has_only_plain_sends(const Schedule& schedule);

/// False if no step writes what a send reads, so that it does not matter when a send ends.
bool overwrites_sent_chunks(const Schedule& schedule, const Layout& layout);

class OpenSends {
 public:
  /// Needs a schedule without fused steps, all of whose waits can end.
  OpenSends(const Schedule& original, const Layout& layout);

  const Schedule& schedule() const { return split_; }

  /// Rewords a finding about `schedule()` in the steps of the original.
  void translate(Finding& finding) const;

  /// An interpreter that takes and gives the steps of the original.
  static std::unique_ptr<Interpreter> interpreter(const Schedule& original, const Layout& layout);

 private:
  class Splitter;
  class Translator;

  /// Nothing for a nop that was added.
  std::optional<Action> original_of(Action action) const;

  Schedule split_;
  /// A nop that was added belongs to the step that needs it.
  std::map<StepRef, StepRef> originals_;
  /// By the original, the step that does its work.
  std::map<StepRef, StepRef> workers_;
};

}  // namespace chunkproof::msccl
