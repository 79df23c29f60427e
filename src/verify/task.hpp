// What there is to prove of a schedule, once its file and the caller's options are put together.
#pragma once

#include <optional>
#include <vector>

#include "events/wiring.hpp"
#include "verify/options.hpp"

namespace chunkproof {

struct Task {
  /// What the outputs must hold; with neither this nor a mapping, only safety can be checked.
  std::optional<Collective> collective;
  const Mapping* mapping = nullptr;
  Rank root;
  /// One for each placement.
  std::vector<Layout> layouts;
  Wiring wiring;

  Specification specification(const Layout& layout) const;
};

/// Runs every check that needs no event graph, and fills `subject`. Nothing if their findings leave no schedule
/// to analyse. Throws InputError if the options do not fit the schedule.
std::optional<Task> prepare(const Schedule& schedule, const CheckOptions& options, Subject& subject,
                            Findings& findings);

}  // namespace chunkproof
