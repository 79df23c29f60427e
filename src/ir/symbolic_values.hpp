// The interpreter's values: what a cell held at launch, or the sum of two values.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/sum.hpp"

namespace chunkproof::inline ir {

using SymbolicValue = Id<struct SymbolicValueTag>;

class SymbolicValues {
 public:
  explicit SymbolicValues(std::size_t cell_count) : cell_count_(cell_count) {}

  static SymbolicValue initial(CellId cell) { return SymbolicValue(cell.value); }
  /// The same operands give the same expression, so that equal states compare equal.
  SymbolicValue plus(SymbolicValue one, SymbolicValue other);
  Sum expand(SymbolicValue expression) const;

 private:
  std::size_t cell_count_;
  std::vector<std::pair<SymbolicValue, SymbolicValue>> sums_;
  std::unordered_map<std::uint64_t, SymbolicValue> made_;
};

}  // namespace chunkproof::inline ir
