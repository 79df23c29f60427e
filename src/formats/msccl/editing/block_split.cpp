// Moves a block's sends to a new block.
#include <algorithm>
#include <utility>

#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {
namespace {

class BlockSplit {
 public:
  BlockSplit(Gpu& gpu, BlockId id, Channel channel) : gpu_(gpu), id_(id), fresh_(unused_position(gpu)) {
    sender_ = {.id = BlockId(gpu.blocks.size()), .send_peer = gpu.blocks[id.index()].send_peer, .channel = channel};
  }

  bool run() && {
    const std::vector<Step> steps = gpu_.blocks[id_.index()].steps;
    for (std::size_t position = 0; position < steps.size(); ++position) {
      const auto instruction = std::find_if(steps.begin() + static_cast<std::ptrdiff_t>(position), steps.end(),
                                            [](const Step& step) { return step.type != StepType::nop; });
      if (instruction != steps.end() && instruction->type == StepType::s) {
        move(steps[position]);
      } else {
        keep(steps[position]);
      }
    }
    if (kept_.empty() || sender_.steps.empty()) return false;
    gpu_.blocks[id_.index()].steps = std::move(kept_);
    gpu_.blocks[id_.index()].send_peer.reset();
    gpu_.blocks.push_back(std::move(sender_));
    redirect_waits(steps);
    for (const auto& [send, awaited] : new_waits_) {
      gpu_.blocks.back().steps[send].wait = Wait{id_, awaited};
      gpu_.blocks[id_.index()].steps[static_cast<std::size_t>(awaited)].publishes = true;
    }
    return true;
  }

 private:
  SourcePosition next_position() { return {0, fresh_.byte++}; }

  void add_to_sender(const Step& step) {
    const auto last_kept = static_cast<std::int32_t>(kept_.size()) - 1;
    if (last_kept >= 0 && (new_waits_.empty() || new_waits_.back().second != last_kept)) {
      new_waits_.emplace_back(sender_.steps.size(), last_kept);
      if (step.wait) sender_.steps.push_back(waiting_nop({}, next_position()));
    }
    sender_.steps.push_back(step);
  }

  void move(const Step& step) {
    add_to_sender(step);
    new_places_.push_back({sender_.id, static_cast<std::int32_t>(sender_.steps.size()) - 1});
  }

  void keep(Step step) {
    new_places_.push_back({id_, static_cast<std::int32_t>(kept_.size())});
    if (!step.effects().sends) return kept_.push_back(step);
    if (step.type == StepType::rrs)
      step.dst = {Buffer::scratch, std::exchange(gpu_.scratch_chunks, gpu_.scratch_chunks + step.count)};
    step.type = step.type == StepType::rcs ? StepType::r : StepType::rrc;
    kept_.push_back(step);
    add_to_sender(
        {.type = StepType::s, .src = step.dst, .dst = step.dst, .count = step.count, .position = next_position()});
  }

  void redirect_waits(const std::vector<Step>& before) {
    for (Block& block : gpu_.blocks) {
      for (Step& step : block.steps) {
        if (!step.wait || step.wait->block != id_) continue;
        auto end = static_cast<std::size_t>(std::max(0, step.wait->step));
        while (end < before.size() && !before[end].publishes) ++end;
        if (end < before.size()) step.wait = new_places_[end];
      }
    }
  }

  Gpu& gpu_;
  BlockId id_;
  SourcePosition fresh_;
  Block sender_;
  std::vector<Step> kept_;
  /// For each step of the block as it was.
  std::vector<Wait> new_places_;
  /// A position in the new block, and the kept step that it waits for.
  std::vector<std::pair<std::size_t, std::int32_t>> new_waits_;
};

}  // namespace

Edit split_off_sends(StepRef block, Channel channel) {
  return {Change([=](Schedule& edited) -> Done {
    Gpu& gpu = edited.gpus[block.rank.index()];
    if (block.block.index() >= gpu.blocks.size() || !BlockSplit(gpu, block.block, channel).run()) return std::nullopt;
    return fmt::format("move the sends of rank {} block {} to a new block on channel {}, as `chunkproof repair` does",
                       block.rank, block.block, channel);
  })};
}

}  // namespace chunkproof::msccl
