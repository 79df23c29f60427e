// The ways to write what a family says outside its blocks.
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

  const Size& size() const { return sample->size; }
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

}  // namespace chunkproof::family::lifting
