// The interpreter's values: what a cell held at launch, or the sum of two values.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/sum.hpp"

namespace chunkproof::reference {

using Expression = Id<struct ExpressionTag>;

class Expressions {
 public:
  explicit Expressions(std::size_t cell_count) : cell_count_(cell_count) {}

  static Expression initial(CellId cell) { return Expression(cell.value); }
  /// The same operands give the same expression, so that equal states compare equal.
  Expression plus(Expression one, Expression other);
  Sum expand(Expression expression) const;

 private:
  std::size_t cell_count_;
  std::vector<std::pair<Expression, Expression>> sums_;
  std::unordered_map<std::uint64_t, Expression> made_;
};

}  // namespace chunkproof::reference
