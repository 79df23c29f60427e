// A value: a multiset of what the cells held at launch. A cell that held no input stands for undefined memory.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "core/layout.hpp"

namespace chunkproof::inline core {

/// Counts stop here, and no specification asks for as much, so a count that overflows never looks right.
constexpr std::uint64_t saturated_count = std::numeric_limits<std::uint64_t>::max();

constexpr std::uint64_t saturating_add(std::uint64_t a, std::uint64_t b) {
  return a > saturated_count - b ? saturated_count : a + b;
}

struct Term {
  CellId source;
  std::uint64_t times = 1;

  auto operator<=>(const Term&) const = default;
};

/// In order of source, each source once.
using Sum = std::vector<Term>;
using Terms = std::span<const Term>;

/// Sorts `terms` and merges those with one source.
Sum normalized(std::vector<Term> terms);

std::uint64_t times_in(Terms sum, CellId source);

/// How a found sum differs from the expected one; each list names sources.
struct SumDifference {
  std::vector<CellId> lost;
  std::vector<CellId> duplicated;
  std::vector<CellId> foreign;
};
SumDifference difference(const Sum& expected, const Sum& found);

/// "in1[3]", or "undefined(s[2] of rank 1)".
std::string source_text(CellId source, const Layout& layout);

/// "in0[3] + 2*in1[3]". A long run of ranks is written as "in0..511[3]", and at most `most_parts` parts are shown.
std::string sum_text(const Sum& sum, const Layout& layout, std::size_t most_parts = 8);

}  // namespace chunkproof::inline core
