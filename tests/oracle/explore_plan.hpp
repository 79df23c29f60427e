// Every interleaving of a small plan: the oracle that the checks on plans are tested against.
#pragma once

#include <optional>

#include "core/specification.hpp"
#include "formats/mscclpp/unrolling/execution.hpp"

namespace chunkproof::oracle {

struct PlanPossibilities {
  /// The search stops at a race, since what follows one says nothing new. The rest may then be incomplete.
  bool race = false;
  bool hang = false;
  bool undefined_read = false;
  bool wrong_output = false;
  /// A channel or semaphore does not end as it began.
  bool imbalance = false;
};

/// Nothing if runs part ways in more than `most_states` states.
std::optional<PlanPossibilities> explore(const mscclpp::Plan& plan, const Execution& execution,
                                         const Specification& specification, std::size_t most_states);

}  // namespace chunkproof::oracle
