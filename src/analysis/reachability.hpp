// Looks for a path from the earlier access of a conflict to the later one.
//
// It searches backwards and only as far as each pair needs. What it has learnt about a strand's past serves all
// later pairs of that strand, so it needs no clock per event.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/conflicts.hpp"

namespace chunkproof::analysis {

/// A part of the graph that holds the paths found so far.
struct Paths {
  struct Hop {
    EventId to;
    /// Which of the edges into `to`.
    std::uint32_t edge = 0;
  };
  /// Stands for the program edges among the events from `first` to `last`.
  struct Stretch {
    EventId first;
    EventId last;
  };

  std::vector<Hop> hops;
  std::vector<Stretch> stretches;
};

class PathSearch {
 public:
  /// Needs a complete linearization. It takes no edge that is weaker than `weakest`.
  PathSearch(const EventGraph& graph, const Linearization& linearization, Strength weakest = Strength::executes_before);
  ~PathSearch();
  PathSearch(const PathSearch&) = delete;
  PathSearch& operator=(const PathSearch&) = delete;

  /// Conflicts must come in order of their later event. `paths`, if given, is added to, and must be the same for
  /// all conflicts that end in one strand, or in strands with one root.
  bool is_ordered(Conflict conflict, Paths* paths);

  /// How many events have been visited in all.
  std::size_t work() const;

 private:
  class Past;

  const EventGraph& graph_;
  /// What lies before every event from `seeded_until_` on in the current strand.
  std::unique_ptr<Past> strand_past_;
  std::unique_ptr<Past> event_past_;
  /// What lies before the current strand's root. Only in a graph that has roots.
  std::unique_ptr<Past> root_past_;
  Maybe<EventId> root_;
  Maybe<StrandId> strand_;
  EventId seeded_until_;
};

}  // namespace chunkproof::analysis
