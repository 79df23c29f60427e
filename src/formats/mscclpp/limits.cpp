#include "formats/mscclpp/limits.hpp"

#include <algorithm>

#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {
namespace {

template <class Begin>
void report_limit(std::size_t count, std::size_t most, const char* noun, const Occurrence& where, const Begin& begin,
                  Findings& findings) {
  if (count <= most) return;
  findings.add(Kind::runtime_limit, noun, where, [&] {
    Finding finding = begin();
    finding.message += fmt::format(" has {}, and the executor has room for {}", counted(count, noun), most);
    return finding;
  });
}

void check_chunk_counts(const Plan& plan, Findings& findings) {
  for (Rank rank(0); rank.value < plan.ranks(); ++rank.value) {
    const PlanGpu& gpu = plan.gpus[rank.index()];
    if (gpu.input_chunks > 0 && gpu.output_chunks > 0) continue;
    findings.add(Kind::runtime_limit, "no chunks", {rank}, [&] {
      return Finding{.message = fmt::format(
                         "$.gpus[{}] has input_chunks {} and output_chunks {}, and the executor divides by both", rank,
                         gpu.input_chunks, gpu.output_chunks),
                     .advice = "declare both buffers, also in place",
                     .line = gpu.line};
    });
  }
}

void check_block_limits(const Plan& plan, Findings& findings) {
  for (Rank rank(0); rank.value < plan.ranks(); ++rank.value) {
    const std::vector<PlanBlock>& blocks = plan.gpus[rank.index()].blocks;
    for (std::size_t id = 0; id < blocks.size(); ++id) {
      const auto finding = [&] {
        return Finding{.message = fmt::format("$.gpus[{}].threadblocks[{}]", rank, id),
                       .advice = "spread its work over more blocks",
                       .line = blocks[id].line};
      };
      const Occurrence where = Occurrence::at(StepRef{rank, BlockId(id)});
      report_limit(blocks[id].ops.size(), 64, "operation", where, finding, findings);
      report_limit(blocks[id].channels_listed, 16, "listed channel", where, finding, findings);
      report_limit(blocks[id].remote_buffers_listed, 16, "remote buffer", where, finding, findings);
    }
  }
}

void check_op_limits(const Plan& plan, StepRef ref, const PlanOp& op, Findings& findings) {
  const auto finding = [&] {
    return Finding{.message = op.name,
                   .advice =
                       "split the operation, or turn off the compiler's fusion: nothing checks this, and the "
                       "excess overwrites other fields",
                   .steps = {shown(plan, ref, op_text(op))}};
  };
  const Occurrence where = Occurrence::at(ref);
  // Thread j handles entry j.
  const auto threads = static_cast<std::size_t>(plan.threads);
  report_limit(op.sources.size(), 10, "source", where, finding, findings);
  report_limit(op.destinations.size(), 10, "destination", where, finding, findings);
  report_limit(op.channels.size(), std::min<std::size_t>(8, threads), "channel", where, finding, findings);
  report_limit(op.semaphores.size(), std::min<std::size_t>(16, threads), "semaphore", where, finding, findings);
  if (op.barrier.value < 16) return;
  findings.add(Kind::runtime_limit, "barrier", where, [&] {
    return Finding{.message = fmt::format("barrier_id is {}, and the executor has barriers 0 to 15", op.barrier),
                   .advice = "use fewer instances, or fewer distinct groups of blocks",
                   .steps = finding().steps};
  });
}

}  // namespace

Needs needs_of(const Plan& plan) {
  Needs needs;
  for (const PlanGpu& gpu : plan.gpus) {
    std::size_t channels = gpu.switch_groups.size();
    for (const auto& [type, listed] : gpu.channels) channels += listed.size();
    needs = {std::max(needs.blocks, gpu.blocks.size()), std::max(needs.channels, channels)};
  }
  return needs;
}

void check_limits(const Plan& plan, Findings& findings) {
  if (plan.threads > 1024) {
    findings.add(
        {.kind = Kind::runtime_limit,
         .message = fmt::format("num_threads_per_block is {}, and the kernel takes at most 1024", plan.threads)});
  }
  check_chunk_counts(plan, findings);
  check_block_limits(plan, findings);
  for_each_op(plan, [&](StepRef ref, const PlanOp& op) { check_op_limits(plan, ref, op, findings); });
}

}  // namespace chunkproof::mscclpp
