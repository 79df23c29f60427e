// A small plan in a form that is easy to edit. Peers are named by their distance, so one block list suits every rank.
#pragma once

#include <string>
#include <vector>

#include "formats/mscclpp/plan.hpp"

namespace chunkproof::property {

struct SketchOp {
  struct Chunks {
    Buffer buffer = Buffer::input;
    int index = 0;
    int size = 1;
    /// 0 is the rank itself.
    int distance = 0;
  };

  mscclpp::OpType type = mscclpp::OpType::nop;
  std::vector<Chunks> from;
  std::vector<Chunks> to;
  mscclpp::ChannelType channel_type = mscclpp::ChannelType::memory;
  /// Of semaphores, of a barrier, or from `channel_id`.
  std::vector<int> ids;
  /// The blocks at a barrier.
  int count = 0;
  mscclpp::PlanOp::Slice slice;
  /// Neighbours with this mark form a pipeline over one chunk.
  bool is_in_loop = false;
};

using SketchBlock = std::vector<SketchOp>;

struct PlanSketch {
  /// The distance that stands for all ranks, through a switch.
  static constexpr int everyone = -1;
  static constexpr int channels_per_peer = 4;
  static constexpr int channel_id(int distance, int ordinal) { return (distance - 1) * channels_per_peer + ordinal; }

  /// Either "allreduce" or "test", which demands no output.
  std::string collective;
  int chunks = 1;
  int scratch_chunks = 1;
  int round_bytes = 16;
  int most_rounds = 2;
  bool in_place = false;
  bool alternates_scratch = false;
  bool reuses_scratch = false;
  std::vector<int> semaphores;
  std::vector<std::vector<SketchBlock>> ranks;
};

std::string plan_json(const PlanSketch& sketch);

}  // namespace chunkproof::property
