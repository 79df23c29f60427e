// What the steps of one run compute, in the two ways that a proof can describe it.
#pragma once

#include "family/step_run.hpp"

namespace chunkproof::family {

/// As in ArcGuess. `length` is 0 for a value that cannot be described.
struct Label {
  std::int64_t chunk = 0;
  std::int64_t start = 0;
  std::int64_t length = 0;
};

/// Both have a label for each step.
std::vector<Label> arcs_in(const StepRun& run, std::int64_t ranks);
std::vector<Label> parts_in(const StepRun& run, std::int64_t ranks);

Label label_of(const StepRun::Operand& operand, const std::vector<Label>& labels);

}  // namespace chunkproof::family
