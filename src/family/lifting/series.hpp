// Fits a whole family to the files of one program, and decides which sizes it speaks of.
#pragma once

#include <span>

#include "family/lifting/entries.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::family::lifting {

/// It has a collective that a family can have.
struct CompiledFile {
  std::string path;
  msccl::Schedule schedule;
  msccl::ScheduleTask task;
  std::unique_ptr<const Replica> replica;

  const Size& size() const { return replica->size; }
};

/// In ascending order of size, with one file for each.
using Series = std::span<const CompiledFile* const>;

/// The sizes that a family claims.
struct SizeClaim {
  std::vector<Dimension> dimensions;
  /// A guard, or empty.
  std::string condition;
};

/// Members of a JSON object, as text.
using Header = std::vector<std::string>;

/// One for each layout of the buffers that fits the files. If there is none, `misfit` says why.
std::vector<Header> fit_headers(Series files, const SizeClaim& claim, Misfit& misfit);

std::string family_text(const Header& header, const SizeClaim& claim, const Drafts& blocks);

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

/// What the files suggest, the widest first. `names` are those of the sizes, and empty for n.
std::vector<SizeClaim> likely_claims(Series files, const std::vector<std::string>& names);

/// Whether `check` proves the family at each of `sizes` that it has.
bool is_right(const Family& family, const std::vector<Size>& sizes);

/// A few that lie beyond the files.
std::vector<Size> larger_sizes(const SizeClaim& claim, const Size& largest);

/// A program that was compiled only at every second size, say, may not be meant for the others. If the family fails
/// between the sizes, this is a condition for their like. Otherwise it is empty.
std::string stride_condition(FittedFamily fitted, Series files);

/// "n >= 4 with n%2 == 0"
std::string claim_text(const SizeClaim& claim);
/// "n = 4..6, 8", or "nodes x gpus = 2x4, 3x4"
std::string sizes_text(Series files, const SizeClaim& claim);

}  // namespace chunkproof::family::lifting
