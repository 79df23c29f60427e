// A schedule's steps in one list, with what ties each to others. Unlike a Wiring, any schedule has one.
#pragma once

#include <map>
#include <vector>

#include "formats/msccl/wiring.hpp"

namespace chunkproof {

/// Keeps a reference to the schedule.
class Outline {
 public:
  struct Entry {
    StepRef ref;
    const Step* step = nullptr;
    /// The step before it in its block.
    Maybe<StepIndex> previous;
    Maybe<StepIndex> sender;
    Maybe<StepIndex> receiver;
    /// The step that ends its wait, if one does.
    Maybe<StepIndex> awaited;
  };

  explicit Outline(const Schedule& schedule);

  const Schedule& schedule() const { return schedule_; }
  std::size_t size() const { return entries_.size(); }
  const Entry& operator[](StepIndex step) const { return entries_[step.index()]; }
  Maybe<StepIndex> find(StepRef ref) const;

  /// `steps` and all that they wait for, each after what it waits for unless that closes a cycle.
  std::vector<StepIndex> with_past(const std::vector<StepIndex>& steps) const;

 private:
  void add_block(Rank rank, const Block& block);
  void pair_messages();
  void resolve_waits();

  const Schedule& schedule_;
  std::vector<Entry> entries_;
  std::vector<const Block*> blocks_;
  std::map<StepRef, StepIndex> index_;
};

}  // namespace chunkproof
