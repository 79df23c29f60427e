// Fits a whole family to the files of one program.
#pragma once

#include "family/lifting/headers.hpp"

namespace chunkproof::family::lifting {

struct FittedFamily {
  Header header;
  SizeClaim claim;
  Drafts blocks;

  std::string text() const { return family_text(header, claim, blocks); }
};

constexpr std::string_view only_powers_of_two = "n == 2**log2(n)";

/// Guesses, the easiest to read first. They may even miss the files that they were made from. If there is none,
/// `misfit` says why, and has no step if the header is to blame. Under `only_powers_of_two` they may be butterflies.
std::vector<FittedFamily> fit_series(Series files, const SizeClaim& claim, Misfit& misfit);

}  // namespace chunkproof::family::lifting
