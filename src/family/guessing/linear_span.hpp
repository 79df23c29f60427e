// The one linear solver of the fitters: Gaussian elimination in integers, without rounding.
//
// It keeps a basis of the equations that all rows so far satisfy. A row that breaks some of them uses up the first of
// those, which is added to each of the others so that they hold again. That costs the square of a row's length.
#pragma once

#include <cstdint>
#include <vector>

namespace chunkproof::family {

class LinearSpan {
 public:
  /// Values, or the factors of an equation. The equation holds at a row if their products add up to 0.
  using Row = std::vector<std::int64_t>;

  /// Up to here, elimination stays within 128 bits.
  static constexpr std::int64_t widest_factor = std::int64_t{1} << 40;

  /// Of no rows. An equation that comes to need a factor above `largest_factor` is dropped, which widens the span.
  explicit LinearSpan(std::size_t row_length, std::int64_t largest_factor = widest_factor);

  void add(const Row& row);
  /// Whether all equations hold at `row`, as they do at each rational combination of the added rows.
  bool contains(const Row& row) const;
  /// In lowest terms and in order of columns, one for each column that is a combination of earlier ones. It gives that
  /// column by the earliest that will do.
  const std::vector<Row>& equations() const { return equations_; }

 private:
  std::int64_t largest_factor_;
  std::vector<Row> equations_;
};

/// In 128 bits, since a product of two values can overflow 64.
__int128_t dot(const LinearSpan::Row& factors, const LinearSpan::Row& row);

}  // namespace chunkproof::family
