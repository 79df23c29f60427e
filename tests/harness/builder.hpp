// Small schedules, written in place.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::harness {

constexpr int no_peer = -1;

constexpr Operand in(std::int32_t offset) {
  return {Buffer::input, offset};
}
constexpr Operand out(std::int32_t offset) {
  return {Buffer::output, offset};
}
constexpr Operand scratch(std::int32_t offset) {
  return {Buffer::scratch, offset};
}
constexpr StepRef at(int rank, int block, int step) {
  return {Rank(rank), BlockId(block), step};
}

inline msccl::Step step_of(StepType type, Operand src, Operand dst, std::int32_t count = 1) {
  return {.type = type, .src = src, .dst = dst, .count = count};
}
inline msccl::Step sends(Operand src, std::int32_t count = 1) {
  return step_of(StepType::s, src, {}, count);
}
inline msccl::Step receives(Operand dst, std::int32_t count = 1) {
  return step_of(StepType::r, {}, dst, count);
}
inline msccl::Step copies(Operand src, Operand dst, std::int32_t count = 1) {
  return step_of(StepType::cpy, src, dst, count);
}
inline msccl::Step adds(Operand src, Operand dst, std::int32_t count = 1) {
  return step_of(StepType::re, src, dst, count);
}

inline msccl::Step publishing(msccl::Step step) {
  step.publishes = true;
  return step;
}

inline msccl::Step after(int block, int position, msccl::Step step) {
  step.wait = msccl::Wait{BlockId(block), position};
  return step;
}

inline msccl::Block block_of(int send_peer, int receive_peer, std::vector<msccl::Step> steps) {
  const auto peer = [](int rank) { return rank == no_peer ? std::nullopt : std::optional(Rank(rank)); };
  return {.send_peer = peer(send_peer), .receive_peer = peer(receive_peer), .steps = std::move(steps)};
}

inline msccl::Block local_block(std::vector<msccl::Step> steps) {
  return block_of(no_peer, no_peer, std::move(steps));
}

/// Out of place, with a header that every runtime loads. Each buffer, scratch too, is declared with `chunks` chunks.
inline msccl::Schedule schedule_of(std::string collective, std::int32_t chunks,
                                   std::vector<std::vector<msccl::Block>> ranks) {
  msccl::Schedule schedule{.name = "test",
                           .collective = std::move(collective),
                           .ranks = static_cast<std::int32_t>(ranks.size()),
                           .chunks_per_loop = chunks,
                           .channels = 1,
                           .in_place = false,
                           .out_of_place = true,
                           .min_bytes = 0,
                           .max_bytes = 134'217'728};
  for (std::vector<msccl::Block>& blocks : ranks) {
    for (std::size_t id = 0; id < blocks.size(); ++id) blocks[id].id = BlockId(id);
    schedule.gpus.push_back({Rank(schedule.gpus.size()), chunks, chunks, chunks, std::move(blocks)});
  }
  return schedule;
}

/// A Broadcast of one rank to itself: the smallest frame for local steps.
inline msccl::Schedule one_rank(std::int32_t chunks, std::vector<msccl::Block> blocks) {
  return schedule_of("broadcast", chunks, {std::move(blocks)});
}

/// An AllReduce whose two ranks both send `count` chunks before they receive, so it hangs if that fills the FIFOs.
inline msccl::Schedule head_to_head(std::int32_t count) {
  const std::vector<msccl::Step> steps{sends(in(0), count), step_of(StepType::rrc, in(0), out(0), count)};
  return schedule_of("allreduce", count, {{block_of(1, 1, steps)}, {block_of(0, 0, steps)}});
}

}  // namespace chunkproof::harness
