// What passes need to know in order to propose edits. Nothing here is trusted: a mistake costs a refused candidate.
//
// A proved schedule has no race, so any one run shows which store each load sees in all runs.
#pragma once

#include <vector>

#include "core/layout.hpp"
#include "formats/msccl/schedule.hpp"
#include "formats/msccl/step_graph.hpp"
#include "tools/optimize/draft.hpp"

namespace chunkproof::optimize {

struct Access {
  Operand first;
  bool writes = false;
};

/// Loads come before the store.
std::vector<Access> accesses_of(const msccl::Step& step);

/// Over all the placements in `layouts`.
class Dataflow {
 public:
  struct Facts {
    /// The most steps that must run before this one, one after another.
    std::int32_t depth = 0;
    /// The earlier steps that it conflicts with.
    std::vector<NodeId> conflicts;
    /// The steps that load what it stores.
    std::vector<NodeId> readers;
    /// Some of what it stores is in the output at the end.
    bool is_final = false;

    bool is_dead() const { return readers.empty() && !is_final; }
  };

  /// Needs the draft of a proved schedule, as `draft_of` gives it.
  Dataflow(const Draft& draft, std::vector<Layout> layouts);

  const Facts& operator[](NodeId id) const { return facts_[id.index()]; }
  /// A run that takes the steps whole.
  const std::vector<NodeId>& order() const { return order_; }
  const std::vector<Layout>& layouts() const { return layouts_; }

  /// Whether the two are one chunk in every placement.
  bool is_same_chunk(Rank rank, Operand one, Operand other) const;
  /// Whether, in some placement, one of the steps stores to a chunk that the other touches.
  bool collide(Rank rank, const msccl::Step& one, const msccl::Step& other) const;
  /// Whether `later` could start with `earlier`, as far as its waits go. If not, it may be waiting for `earlier`.
  bool waits_end_by(const Draft& draft, NodeId later, NodeId earlier) const;

 private:
  void find_depths(const Draft& draft);
  void trace(const Draft& draft, const Layout& layout);

  std::vector<Layout> layouts_;
  std::vector<Facts> facts_;
  std::vector<NodeId> order_;
};

}  // namespace chunkproof::optimize
