// The argument from a few small graphs to any number of calls of any sizes.
//
//   1. Z3 shows that no size splits a word, runs past a slice, or lays plain data over packets.
//   2. Z3 lists the classes of positions (positions.hpp), and each is proved free of races, unfenced writes and wrong
//      sums.
//   3. No operations wait for each other, at any number of rounds (any_hang.hpp).
//   4. A pipeline does not catch up with itself in a reused scratch (rings.hpp).
//   5. Z3 shows that no two sizes make accesses meet that nothing orders between calls (call_order.hpp).
//
// Each step errs on the side of doubt, so it reports no fault itself. It names the calls at which to look for one.
#pragma once

#include <functional>
#include <string>

#include "formats/mscclpp/task.hpp"
#include "ir/checker.hpp"

namespace chunkproof::mscclpp {

struct Doubt {
  /// Why the argument does not go through, if no run shows a fault.
  std::string reason;
  /// The calls to try, if it knows any.
  CallSizes calls;
  /// So many rounds may be needed.
  std::int64_t rounds = 0;
};

/// Needs a plan that is right at its first size. Stops once `shows_fault` returns true; with no doubt it is proved.
void argue_for_every_caller(const Plan& plan, const PlanTask& task, Checker& checker,
                            const std::function<bool(const Doubt&)>& shows_fault);

}  // namespace chunkproof::mscclpp
