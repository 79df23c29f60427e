// A program in one setting, first as its format runs it and then as the analyses see it.
#pragma once

#include <memory>
#include <optional>

#include "core/findings.hpp"
#include "core/specification.hpp"
#include "ir/narrator.hpp"
#include "ir/replay.hpp"
#include "support/error.hpp"

namespace chunkproof::inline ir {

class Instance;

/// Below this, a second thread costs more than it saves.
constexpr std::size_t least_events_for_threads = 50'000;

struct Case {
  const Instance* instance = nullptr;
  /// With only the counters whose matching is not fixed.
  EventGraph graph;
  /// Edges that only block, such as that of a full FIFO. They depend on the size of the call, so they count for
  /// deadlock and never against a race.
  std::vector<Arc> holds;
  /// A run of the graph, taken as far as it goes.
  Linearization run;
  /// One that also respects `holds`, unless `run` does.
  std::optional<Linearization> held_run;

  /// What orders the posts and the takes of the counters that have become edges.
  Chains counter_chains;

  const Linearization& run_with_holds() const { return held_run ? *held_run : run; }
};

/// Only `lower` builds an event graph, so that what runs the interpreter depends on none.
class Instance {
 public:
  virtual ~Instance() = default;

  virtual Setting setting() const = 0;
  virtual const Layout& layout() const = 0;
  virtual Specification specification() const = 0;
  virtual const Narrator& narrator() const = 0;
  virtual std::unique_ptr<Replay> replay() const = 0;

  /// Reports missing partners, and a hang in the first run that it tries. Nothing if that leaves no graph to look at.
  /// The case keeps a pointer to this instance.
  virtual std::optional<Case> lower(Findings& findings) const = 0;

  /// For a graph with counters, whose runs hang after `beginning`.
  virtual Finding explain_hang(const Case& /*lowered*/, std::span<const EventId> /*beginning*/) const {
    throw InternalError("a format with counters explains their hangs");
  }
};

}  // namespace chunkproof::inline ir
