// The questions that go to the solver. Each numbers its events from 0 and names no rank or cell, so two slices that
// ask the same question compare equal.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ir/events.hpp"

namespace chunkproof::inline ir {

/// For each event, those that it directly follows.
struct LocalGraph {
  std::vector<std::uint32_t> ends{0};
  std::vector<std::uint32_t> predecessors;

  std::uint32_t size() const { return static_cast<std::uint32_t>(ends.size() - 1); }
  std::span<const std::uint32_t> before(std::uint32_t event) const {
    return std::span(predecessors).subspan(ends[event], ends[event + 1] - ends[event]);
  }
  void add_event() { ends.push_back(static_cast<std::uint32_t>(predecessors.size())); }
  auto operator<=>(const LocalGraph&) const = default;
};

/// Can some events wait for one another for ever?
struct CycleQuery {
  LocalGraph graph;

  auto operator<=>(const CycleQuery&) const = default;
};

/// Can the second event of some pair happen while the first has not?
struct RaceQuery {
  LocalGraph graph;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;

  auto operator<=>(const RaceQuery&) const = default;
};

/// A value and how many times it counts.
using LocalSum = std::vector<std::pair<std::uint32_t, std::uint64_t>>;

/// Can a value differ from a given sum? Values below `unknowns` are inputs or undefined memory; each later one is an
/// addition.
struct SumQuery {
  std::uint32_t unknowns = 0;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> additions;
  std::uint32_t found = 0;
  LocalSum expected;

  auto operator<=>(const SumQuery&) const = default;
};

struct LocalCounter {
  CounterKind kind = CounterKind::count;
  std::int32_t initial = 0;
  std::vector<std::uint32_t> posts;
  std::vector<std::uint32_t> arrivals;
  std::vector<std::uint32_t> passes;

  auto operator<=>(const LocalCounter&) const = default;
};

/// Under some matching, can a run stop before its end?
struct HangQuery {
  LocalGraph graph;
  /// What can keep an event waiting, which is more than what it is sure to follow.
  LocalGraph holds;
  std::vector<LocalCounter> counters;

  auto operator<=>(const HangQuery&) const = default;
};

/// Under some matching, can one of these orders occur?
struct OrderQuery {
  struct Order {
    std::uint32_t event = 0;
    /// It happens before all of these; or, if `is_together`, when the one of them can too.
    std::vector<std::uint32_t> others;
    bool is_together = false;
  };

  LocalGraph graph;
  std::vector<LocalCounter> counters;
  std::vector<Order> orders;
};

/// Is there a run, and can one leave a wrong output? Unknown k is what cell k holds at launch.
struct RunQuery {
  struct Event {
    bool loads = false;
    bool stores = false;
    std::uint32_t cell = 0;
    /// The events whose values it adds up.
    std::vector<std::uint32_t> operands;
  };
  struct Output {
    std::uint32_t cell = 0;
    LocalSum expected;
  };

  LocalGraph graph;
  std::vector<Event> events;
  std::uint32_t cells = 0;
  std::vector<Output> outputs;
  std::vector<LocalCounter> counters;
  /// A run is also wrong if it has the second event of one of these before the first.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs;
};

}  // namespace chunkproof::inline ir
