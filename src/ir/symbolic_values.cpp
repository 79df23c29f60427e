#include "ir/symbolic_values.hpp"

#include <algorithm>
#include <map>

namespace chunkproof::inline ir {

SymbolicValue SymbolicValues::plus(SymbolicValue one, SymbolicValue other) {
  const auto [low, high] = std::minmax(one, other);
  const auto [entry, is_new] = made_.try_emplace((low.index() << 32U) | high.index(), cell_count_ + sums_.size());
  if (is_new) sums_.emplace_back(low, high);
  return entry->second;
}

Sum SymbolicValues::expand(SymbolicValue expression) const {
  // A sum is newer than its operands, so taking the newest apart first takes each apart once.
  std::map<SymbolicValue, std::uint64_t> times{{expression, 1}};
  while (times.rbegin()->first.index() >= cell_count_) {
    const auto [newest, count] = *times.rbegin();
    times.erase(newest);
    const auto [one, other] = sums_[newest.index() - cell_count_];
    times[one] = saturating_add(times[one], count);
    times[other] = saturating_add(times[other], count);
  }
  Sum sum;
  for (const auto& [leaf, count] : times) sum.push_back({CellId(leaf.value), count});
  return sum;
}

}  // namespace chunkproof::inline ir
