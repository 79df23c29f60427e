// A compiled file, cut down to what a family has to say about it: the outline of one replica.
#pragma once

#include <cstdint>
#include <vector>

#include "family/outline.hpp"

namespace chunkproof::family::lifting {

struct SampleStep {
  Work work;
  std::vector<const SampleStep*> awaited;
  /// The file's rank count, and the step's place there.
  std::int32_t ranks = 0;
  StepRef ref;
};

/// It has at least one step.
struct SampleBlock {
  Peers peers;
  /// Among the replica's channels.
  std::int64_t channel = 0;
  std::vector<SampleStep> steps;

  std::int32_t ranks() const { return steps.front().ranks; }
  std::int32_t rank() const { return steps.front().ref.rank.value; }
};

/// Its steps point at each other, so it cannot be copied.
struct Sample {
  /// `file` must have passed `prepare`.
  Sample(const msccl::Schedule& file, const Layout& layout);
  Sample(const Sample&) = delete;
  Sample& operator=(const Sample&) = delete;

  std::int32_t replicas = 1;
  std::int32_t chunks = 0;
  /// The most on one rank.
  std::int32_t scratch = 0;
  /// In order of rank.
  std::vector<SampleBlock> blocks;
};

/// The offset of the step's src, or else of its dst.
std::int64_t chunk_of(const Work& work);

}  // namespace chunkproof::family::lifting
