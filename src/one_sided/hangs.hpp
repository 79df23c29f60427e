// Counters that do not end a call as they began, polls without a packet, and runs that stop.
#pragma once

#include "core/findings.hpp"
#include "ir/narrator.hpp"
#include "one_sided/execution.hpp"

namespace chunkproof::inline one_sided {

/// What the explanation of a hang needs to know of a format's operations.
class OneSidedNarrator : public Narrator {
 public:
  virtual const Execution& execution() const = 0;
  /// Such as "put".
  virtual std::string name_of(StepRef step) const = 0;
  /// What its entry in the file says.
  virtual std::string text_of(StepRef step) const = 0;
  /// For a step at a barrier, the number of blocks that it waits for.
  virtual std::int32_t barrier_size(StepRef step) const = 0;
  /// For a poll whose packet no step writes.
  virtual Finding explain_poll(const EventGraph& graph, EventId poll) const = 0;

  const Move& move(EventId event) const { return execution()[move_of(event)]; }
};

/// "memory channel 0 from rank 1 to rank 2", or "semaphore 3 of rank 1".
std::string counter_text(const SharedCounter& counter);

/// Needs a graph that still has all its counters. False if something is unmatched.
bool check_partners(const OneSidedNarrator& narrator, const EventGraph& graph, Findings& findings);

/// `run` goes as far as it can and stops early; `edges` hold its matching and the holds. Throws Undecided if it stops
/// only at a barrier that the graph does not model.
Finding explain_hang(const OneSidedNarrator& narrator, const EventGraph& graph, const Precedence& edges,
                     const Linearization& run);

/// After `beginning`, acquires stay blocked although their semaphore has had enough releases for one of them.
Finding explain_missed_release(const OneSidedNarrator& narrator, const EventGraph& graph,
                               std::span<const EventId> beginning);

}  // namespace chunkproof::inline one_sided
