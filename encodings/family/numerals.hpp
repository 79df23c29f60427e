// The numbers in a model. Z3's have no bound, and a family can be wrong only past 2^64.
#pragma once

#include <cstdint>

#include <z3++.h>

namespace chunkproof::encodings::family {

/// Far above any size that is checked, and small enough to add and double.
constexpr std::int64_t largest_numeral = std::int64_t{1} << 40;

/// Cut to `largest_numeral` on either side. Models only guide the search, so a cut number can cost a proof and cannot
/// give one.
inline std::int64_t number_in(const z3::expr& numeral) {
  std::int64_t number = 0;
  if (numeral.is_numeral_i64(number) && -largest_numeral <= number && number <= largest_numeral) return number;
  return (numeral < 0).simplify().is_true() ? -largest_numeral : largest_numeral;
}

}  // namespace chunkproof::encodings::family
