// A schedule's steps in one list, with what ties each to others. Unlike a Wiring, any schedule has one.
#pragma once

#include <map>
#include <vector>

#include "formats/msccl/wiring.hpp"

namespace chunkproof::shrink {

/// Keeps a reference to the schedule.
class Outline {
 public:
  struct Entry {
    StepRef ref;
    const msccl::Step* step = nullptr;
    /// The step before it in its block.
    Maybe<msccl::StepIndex> previous;
    Maybe<msccl::StepIndex> sender;
    Maybe<msccl::StepIndex> receiver;
    /// The step that ends its wait, if one does.
    Maybe<msccl::StepIndex> awaited;
  };

  explicit Outline(const msccl::Schedule& schedule);

  const msccl::Schedule& schedule() const { return schedule_; }
  std::size_t size() const { return entries_.size(); }
  const Entry& operator[](msccl::StepIndex step) const { return entries_[step.index()]; }
  Maybe<msccl::StepIndex> find(StepRef ref) const;

  /// `steps` and all that they wait for, each after what it waits for unless that closes a cycle.
  std::vector<msccl::StepIndex> with_past(const std::vector<msccl::StepIndex>& steps) const;

 private:
  void add_block(Rank rank, const msccl::Block& block);
  void pair_messages();
  void resolve_waits();

  const msccl::Schedule& schedule_;
  std::vector<Entry> entries_;
  std::vector<const msccl::Block*> blocks_;
  std::map<StepRef, msccl::StepIndex> index_;
};

}  // namespace chunkproof::shrink
