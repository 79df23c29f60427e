// Fits one list of steps to blocks that are to become one block of a family.
#pragma once

#include "family/lifting/draft.hpp"
#include "family/lifting/pattern.hpp"

namespace chunkproof::family::lifting {

using Blocks = std::vector<const SampleBlock*>;

/// With `by_waits`, steps that wait for different types of steps are of different kinds.
StepKind kind_of(const SampleStep& step, bool by_waits);

/// `pattern` has a word and `variables` an entry for each block. The steps get no waits yet.
std::optional<Drafts> fit_steps(const Blocks& blocks, const Pattern& pattern, const std::vector<Values>& variables,
                                const Scope& scope, Misfit& misfit);

}  // namespace chunkproof::family::lifting
