// A run as an integer time for each event, which the whole question and the questions on matchings share.
#pragma once

#include <optional>
#include <vector>

#include "encodings/formula.hpp"

namespace chunkproof {

using Times = std::vector<z3::expr>;

/// Times that respect the graph's edges.
Times times_along(Formula& formula, const LocalGraph& graph);

/// How many of `events` come before `moment`.
z3::expr count_before(Formula& formula, const std::vector<std::uint32_t>& events, const Times& time,
                      const z3::expr& moment);

/// Holds the takes before `now`, or without it all, to the counter. A semaphore is taken as a plain count here,
/// which allows the same passes.
void require_counting(Formula& formula, const LocalCounter& counter, const Times& time,
                      const std::optional<z3::expr>& now);

/// The events that the model puts before `now`, or without it all, in order.
std::vector<std::uint32_t> order_of(Formula& formula, const Times& time, const std::optional<z3::expr>& now);

}  // namespace chunkproof
