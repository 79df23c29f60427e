// Fits a whole family to the files of one program, and decides which sizes it speaks of.
#pragma once

#include <span>

#include "family/lifting/entries.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::family::lifting {

/// One of the files to lift. It has a collective that a family can have.
struct CompiledFile {
  std::string path;
  msccl::Schedule schedule;
  msccl::ScheduleTask task;
  std::unique_ptr<Replica> replica;

  const Size& size() const { return replica->size; }
};

/// In ascending order of size, with one file for each.
using Series = std::span<const CompiledFile* const>;

/// The sizes that the files suggest, the widest first. A claim is a family that has only its `dimensions` and `sizes`.
/// `names` are those of the sizes, and empty for n.
std::vector<Family> likely_claims(Series files, const std::vector<std::string>& names);
/// Whether `claim` has only powers of two, and so may be a butterfly.
bool is_for_powers(const Family& claim);

/// `claim` with all else but blocks, once for each layout of the buffers that fits the files. If there is none,
/// `misfit` says why.
std::vector<Family> fit_headers(Series files, const Family& claim, Misfit& misfit);

/// Families that may fit `files`, the easiest to read first. They may even miss the files that they were made from. If
/// there is none, `misfit` says why, and has no step if the header is to blame.
std::vector<Family> fit_series(Series files, const Family& claim, Misfit& misfit);
/// Throws InputError if no file may hold the family, as with a nop or a reserved name. Only the reader knows all rules.
void require_readable(const Family& family);

/// Whether `check` proves the family at each of `sizes` that it has.
bool is_right(const Family& family, const std::vector<Size>& sizes);
/// A few sizes that lie beyond `largest`, on which to try the family.
std::vector<Size> larger_sizes(const Family& family, const Size& largest);

/// A program that was compiled only at every second size, say, may not be meant for the others. If the family fails
/// between the sizes, this is a condition for their like. Otherwise it is empty.
Guard stride_condition(Family family, Series files);

/// "n >= 4 with n%2 == 0"
std::string claim_text(const Family& claim);
/// "n = 4..6, 8", or "nodes x gpus = 2x4, 3x4"
std::string sizes_text(Series files, const Family& claim);

}  // namespace chunkproof::family::lifting
