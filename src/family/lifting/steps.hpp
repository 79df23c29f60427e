// Fits one list of steps to blocks that are to become one block of a family.
#pragma once

#include "family/lifting/draft.hpp"
#include "family/lifting/pattern.hpp"

namespace chunkproof::family::lifting {

using Blocks = std::vector<const SampleBlock*>;

/// What tells kinds of steps apart: their type alone, also their buffers, or also the types that they wait for.
enum class Kinds : std::uint8_t { by_type, by_buffers, by_waits };

StepKind kind_of(const SampleStep& step, Kinds kinds = Kinds::by_buffers);

/// `pattern` has a word and `variables` an entry for each block. The steps get no waits yet.
std::optional<Drafts> fit_steps(const Blocks& blocks, const Pattern& pattern, const std::vector<Values>& variables,
                                const Scope& scope, Misfit& misfit);

}  // namespace chunkproof::family::lifting
