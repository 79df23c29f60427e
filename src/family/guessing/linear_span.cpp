#include "family/guessing/linear_span.hpp"

#include <algorithm>
#include <utility>

#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

using Row = LinearSpan::Row;
using Wide = __int128_t;

Wide magnitude(Wide number) {
  return number < 0 ? -number : number;
}

/// Makes `one` into `weight * one - other_weight * other`, in lowest terms. False if a factor passes `largest`.
bool eliminate(Row& one, Wide weight, const Row& other, Wide other_weight, std::int64_t largest) {
  constexpr Wide largest_weight = Wide{LinearSpan::widest_factor} * LinearSpan::widest_factor;
  if (magnitude(weight) > largest_weight || magnitude(other_weight) > largest_weight) return false;
  const auto combined = [&](std::size_t column) { return weight * one[column] - other_weight * other[column]; };
  Wide divisor = 0;
  for (std::size_t column = 0; column < one.size() && divisor != 1; ++column) {
    // Euclid's algorithm, since std::gcd takes no 128 bits.
    for (Wide rest = magnitude(combined(column)); rest != 0;) divisor = std::exchange(rest, divisor % rest);
  }
  for (std::size_t column = 0; column < one.size(); ++column) {
    const Wide factor = divisor > 1 ? combined(column) / divisor : combined(column);
    if (magnitude(factor) > largest) return false;
    one[column] = static_cast<std::int64_t>(factor);
  }
  return true;
}

}  // namespace

Wide dot(const Row& factors, const Row& row) {
  Wide sum = 0;
  for (std::size_t column = 0; column < row.size(); ++column) sum += Wide{factors[column]} * row[column];
  return sum;
}

LinearSpan::LinearSpan(std::size_t row_length, std::int64_t largest_factor)
    : largest_factor_(largest_factor), equations_(row_length, Row(row_length)) {
  for (std::size_t column = 0; column < row_length; ++column) equations_[column][column] = 1;
}

void LinearSpan::add(const Row& row) {
  tick();
  const auto broken = std::ranges::find_if(equations_, [&](const Row& factors) { return dot(factors, row) != 0; });
  if (broken == equations_.end()) return;
  const Row pivot = std::move(*broken);
  const Wide excess = dot(pivot, row);
  equations_.erase(broken);
  for (Row& factors : std::exchange(equations_, {})) {
    if (eliminate(factors, excess, pivot, dot(factors, row), largest_factor_)) equations_.push_back(std::move(factors));
  }
}

bool LinearSpan::contains(const Row& row) const {
  return std::ranges::all_of(equations_, [&](const Row& factors) { return dot(factors, row) == 0; });
}

}  // namespace chunkproof::family
