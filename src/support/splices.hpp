// Changes to a text, made in place and shown as a diff.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chunkproof::inline support {

/// Replaces the bytes from `begin` up to `end`.
struct Splice {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string text;
};

/// Both need splices that are in order and do not overlap.
std::string spliced(std::string_view text, const std::vector<Splice>& splices);
/// The hunks of a unified diff, with a line of context.
std::string diff_hunks(std::string_view text, const std::vector<Splice>& splices);

}  // namespace chunkproof::inline support
