// Sorts the blocks of all files into classes, each of which becomes one block of a family.
#pragma once

#include "family/lifting/steps.hpp"

namespace chunkproof::family::lifting {

/// A block's ends, channel, first and last step; and then also whether its peer lies below or above it.
constexpr std::size_t plain_traits = 4;
constexpr std::size_t traits_with_direction = 5;

/// The choices of a fit whose worth shows only in the whole family.
struct Style {
  /// The variable that a loop of blocks takes if it can.
  std::string_view variable;
  Kinds kinds = Kinds::by_buffers;
  /// Blocks that differ in one of so many traits are written apart, even if they fit as one.
  std::size_t splitting_traits = 0;
  /// A block's first step joins no loop of several steps, so that such a loop's turns begin elsewhere.
  bool keeps_first_apart = false;
};

/// `blocks` come from files with these sizes, in that order and then by rank. The steps get no waits yet.
std::optional<Drafts> fit_blocks(const Blocks& blocks, const std::vector<Size>& sizes, const Scope& top,
                                 const Style& style, Misfit& misfit);

}  // namespace chunkproof::family::lifting
