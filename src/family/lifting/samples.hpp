// A compiled file, cut down to what a family has to say about it: the outline of one replica.
#pragma once

#include <cstdint>
#include <vector>

#include "family/matching/outline.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family::lifting {

struct SampleStep {
  Work work;
  std::vector<const SampleStep*> awaited;
  /// The file's size, and the step's place there.
  const Size* size = nullptr;
  StepRef ref;
};

/// It has at least one step.
struct SampleBlock {
  Peers peers;
  /// Among the replica's channels.
  std::int64_t channel = 0;
  std::vector<SampleStep> steps;

  const Size& size() const { return *steps.front().size; }
  Rank rank() const { return steps.front().ref.rank; }
  std::vector<std::int64_t> variables() const { return size().variables(rank().value); }
};

/// Its steps point at each other, so it cannot be copied.
struct Sample {
  /// `file` must have passed `prepare`.
  Sample(const msccl::Schedule& file, const Layout& layout, Size extents);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  Size size;
  std::int32_t replicas = 1;
  std::int32_t chunks = 0;
  /// The most on one rank.
  std::int32_t scratch = 0;
  /// In order of rank.
  std::vector<SampleBlock> blocks;
};

/// The step's src, or else its dst.
Operand chunk_of(const Work& work);

}  // namespace chunkproof::family::lifting
