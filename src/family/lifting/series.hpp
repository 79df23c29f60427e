// Fits a whole family to the files of one program.
#pragma once

#include <span>

#include "family/lifting/draft.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::family::lifting {

/// It has a collective that a family can have.
struct CompiledFile {
  std::string path;
  msccl::Schedule schedule;
  msccl::ScheduleTask task;
  std::unique_ptr<const Sample> sample;
};

/// In ascending order of size, with one file for each.
using Series = std::span<const CompiledFile* const>;

/// A family apart from the sizes that it claims.
struct FittedFamily {
  /// Members of a JSON object, as text.
  std::vector<std::string> header;
  Drafts blocks;

  /// `sizes` is a guard on n, or empty.
  std::string text(std::int32_t min_ranks, std::string_view sizes = {}) const;
};

/// Guesses, the easiest to read first. They may even miss the files that they were made from. If there is none,
/// `misfit` says why, and has no step if the header is to blame.
std::vector<FittedFamily> fit_series(Series files, Misfit& misfit);

}  // namespace chunkproof::family::lifting
