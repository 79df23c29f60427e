// Looks for few edits that leave a program without a fault.
//
// Each round tries the edits that the diagnosis suggests, one at a time, and notes which faults each mends. Enough of
// them to mend all that can be mended are made together, and what is left or newly bared goes into the next round.
#pragma once

#include "tools/repair/budget.hpp"

namespace chunkproof::repair {

struct Search {
  /// In the order in which they apply. Empty if none were found.
  std::vector<Edit> edits;
  std::size_t candidates_tried = 0;
  bool is_cut_short = false;
};

struct Means {
  Budget budget;
  bool may_narrow = false;
  /// Whether to do the work that the budget does not bound: ordering many races at once, and dropping all needless
  /// edits.
  bool is_thorough = false;
};

/// Throws Undecided if time runs out.
Search search_for_edits(const Program& program, const CheckOptions& options, const Means& means);

}  // namespace chunkproof::repair
