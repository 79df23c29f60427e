// A run as an integer time for each event, which the whole question and the questions on matchings share.
#pragma once

#include <optional>
#include <vector>

#include "encodings/formula.hpp"

namespace chunkproof::encodings {

using Times = std::vector<z3::expr>;

/// Times that respect the graph's edges.
Times times_along(Formula& formula, const LocalGraph& graph);

using Facts = std::vector<z3::expr>;

/// For each of `events`, that it comes before `moment`.
Facts each_before(const std::vector<std::uint32_t>& events, const Times& time, const z3::expr& moment);

/// That at least as many of `supply` hold, with `bonus` added, as of `demand`.
z3::expr covers(Formula& formula, const Facts& supply, std::int64_t bonus, const Facts& demand);

/// Holds the takes before `now`, or without it all, to the counter. A semaphore is taken as a plain count here,
/// which allows the same passes.
void require_counting(Formula& formula, const LocalCounter& counter, const Times& time,
                      const std::optional<z3::expr>& now);

/// The events that the model puts before `now`, or without it all, in order.
std::vector<std::uint32_t> order_of(Formula& formula, const Times& time, const std::optional<z3::expr>& now);

}  // namespace chunkproof::encodings
