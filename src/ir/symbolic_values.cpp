#include "ir/symbolic_values.hpp"

#include <queue>

#include "support/time_limit.hpp"

namespace chunkproof::inline ir {

Maybe<SymbolicValue>& SymbolicValues::slot_for(Operands operands) {
  const std::uint64_t mixed = (operands.first.index() << 32U | operands.second.index()) * 0x9e3779b97f4a7c15U;
  for (std::size_t slot = mixed >> 32U;; ++slot) {
    Maybe<SymbolicValue>& sum = slots_[slot & (slots_.size() - 1)];
    if (!sum || operands_of(*sum) == operands) return sum;
  }
}

SymbolicValue SymbolicValues::plus(SymbolicValue one, SymbolicValue other) {
  if (slots_.empty()) {
    sums_.emplace_back(one, other);
    return SymbolicValue(cell_count_ + sums_.size() - 1);
  }
  if (2 * sums_.size() >= slots_.size()) {
    slots_.assign(4 * slots_.size(), {});
    for (std::size_t index = 0; index < sums_.size(); ++index)
      slot_for(sums_[index]) = SymbolicValue(cell_count_ + index);
  }
  const Operands operands = std::minmax(one, other);
  Maybe<SymbolicValue>& sum = slot_for(operands);
  if (!sum) {
    sum = SymbolicValue(cell_count_ + sums_.size());
    sums_.push_back(operands);
  }
  return *sum;
}

Sum SymbolicValues::expand(SymbolicValue value) const {
  if (value.index() < cell_count_) return {{CellId(value.value)}};
  // A sum is newer than its operands, so taking the newest apart first takes each apart once.
  std::priority_queue<std::pair<SymbolicValue, std::uint64_t>> sums;
  std::vector<Term> terms;
  for (sums.emplace(value, 1); !sums.empty();) {
    tick();
    const SymbolicValue newest = sums.top().first;
    std::uint64_t times = 0;
    for (; !sums.empty() && sums.top().first == newest; sums.pop()) times = saturating_add(times, sums.top().second);
    for (const SymbolicValue operand : {operands_of(newest).first, operands_of(newest).second}) {
      if (operand.index() < cell_count_) {
        terms.push_back({CellId(operand.value), times});
      } else {
        sums.emplace(operand, times);
      }
    }
  }
  return normalized(std::move(terms));
}

}  // namespace chunkproof::inline ir
