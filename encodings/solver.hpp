// The door to Z3. No header outside this folder sees a Z3 type.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/queries.hpp"
#include "ir/query_log.hpp"
#include "support/deadline.hpp"

namespace chunkproof::encodings {

/// Each encoding returns nothing for unsat, which is the proof, and a decoded model for sat. It throws Undecided if
/// Z3 gives no answer. Any number of threads may ask at once.

/// The events of a set in which each waits for another.
std::optional<std::vector<std::uint32_t>> find_stuck_events(const CycleQuery& query, const SolverCall& call);

/// The index of a pair that can happen in the wrong order.
std::optional<std::size_t> find_unordered_pair(const RaceQuery& query, const SolverCall& call);

/// Whether some inputs make the value differ from the expected sum.
bool sum_can_differ(const SumQuery& query, const SolverCall& call);

/// The events of a run's beginning, in order. Both throw Undecided once `effort` is spent; see find_wrong_run.
std::optional<std::vector<std::uint32_t>> find_hang(const HangQuery& query, unsigned effort, const SolverCall& call);
std::optional<std::vector<std::uint32_t>> find_order(const OrderQuery& query, unsigned effort, const SolverCall& call);

struct RunAnswer {
  enum class Outcome : std::uint8_t { no_run, always_right, wrong_output, too_hard };
  Outcome outcome = Outcome::too_hard;
  /// For a wrong output, all events in an order that leaves one.
  std::vector<std::uint32_t> order;
};

/// `effort` is in Z3's own resource units, so that giving up does not depend on the machine; 0 is no limit.
RunAnswer find_wrong_run(const RunQuery& query, unsigned effort, const SolverCall& call);

/// All events in an order that leaves every output right for one random choice of inputs, if one is found.
std::optional<std::vector<std::uint32_t>> find_right_run(const RunQuery& query, unsigned effort,
                                                         const SolverCall& call);

}  // namespace chunkproof::encodings
