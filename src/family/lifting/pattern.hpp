// The order of steps that some blocks have in common: a regular expression in which every part may be missing.
#pragma once

#include <optional>
#include <vector>

namespace chunkproof::family::lifting {

/// Steps of one kind can be turns of one step of a family.
using StepKind = unsigned;
using Word = std::vector<StepKind>;

/// A step, or with a body a loop.
struct Item {
  StepKind kind = 0;
  std::vector<Item> body;
  /// The pattern's steps are numbered in order, and the item has those from `first` to before `end`.
  std::size_t first = 0;
  std::size_t end = 0;
};

/// Where a block's step lies in the pattern.
struct PatternPosition {
  /// That of the pattern's step.
  std::size_t number = 0;
  /// If it begins a further turn of a loop: how many loops lie around that one.
  std::optional<std::size_t> repeated_loop;
};

struct Pattern {
  std::vector<Item> items;
  /// For each step of each word.
  std::vector<std::vector<PatternPosition>> positions;
};

/// Rolls repeats into loops, and merges the results. Nothing if the pattern would be too long to be one. With
/// `keeps_first_apart`, no loop of several steps begins at the longest word's first step.
std::optional<Pattern> common_pattern(const std::vector<Word>& words, bool keeps_first_apart);

}  // namespace chunkproof::family::lifting
