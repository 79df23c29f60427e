#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <vector>

#include "formats/mscclpp/callers.hpp"
#include "formats/mscclpp/narrator.hpp"
#include "formats/mscclpp/unrolling/offsets.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::mscclpp {
namespace {

/// The half's start is linear in the bytes of a chunk, so this many in a row show every remainder by a word.
constexpr std::uint64_t sizes_in_a_row = 2 * word_bytes;
/// No GPU has room for a larger one.
constexpr std::uint64_t largest_allocation = 256 * gib;

/// An access that moves to the second half in every other call.
struct HalfUse {
  StepRef step;
  Rank owner;
  /// The last chunk at which it can begin.
  std::int64_t last_start = 0;
};

/// Of those that are alike in the chunk counts of both ranks, the one that begins last.
std::vector<HalfUse> half_uses(const Plan& plan, const PlanTask& task) {
  if (!plan.alternates_scratch || plan.reuses_scratch) return {};
  const auto counts_of = [&](Rank rank) {
    return std::pair(plan.gpus[rank.index()].input_chunks, plan.gpus[rank.index()].scratch_chunks);
  };
  std::map<std::pair<std::pair<std::int32_t, std::int32_t>, std::pair<std::int32_t, std::int32_t>>, HalfUse> by_counts;
  for_each_flow_end(plan, task.flows, [&](StepRef step, const PlanOp& op, const Flow& flow, const FlowEnd& end) {
    if (end.buffer != Buffer::scratch || !end.follows_half || flow.size == 0) return;
    const bool moves_on = op.slice.index > 0 || op.has_window();
    const std::int64_t chunks = std::int64_t{end.first.offset} + (moves_on ? flow.size : 0);
    const HalfUse use{step, end.rank, chunks * (end.is_packets ? 2 : 1)};
    HalfUse& last = by_counts.try_emplace({counts_of(step.rank), counts_of(end.rank)}, use).first->second;
    if (use.last_start > last.last_start) last = use;
  });
  const auto uses = std::views::values(by_counts);
  return {uses.begin(), uses.end()};
}

std::uint64_t input_chunks(const Plan& plan, Rank rank) {
  return static_cast<std::uint64_t>(std::max(1, plan.gpus[rank.index()].input_chunks));
}

/// The allocation that just holds the input of a call.
std::uint64_t whole_allocation(const Plan& plan, const PlanTask& task, Rank rank, std::int64_t chunk_bytes) {
  const PlanGpu& gpu = plan.gpus[rank.index()];
  const std::int32_t chunks =
      task.placement == Placement::in_place ? std::max(gpu.input_chunks, gpu.output_chunks) : gpu.input_chunks;
  return static_cast<std::uint64_t>(std::max(1, chunks) * chunk_bytes);
}

std::uint64_t second_half_in(const Plan& plan, Rank rank, std::uint64_t allocation) {
  const std::uint64_t chunk =
      (std::min(allocation, plan.max_bytes) + input_chunks(plan, rank) - 1) / input_chunks(plan, rank);
  const std::uint64_t bytes = chunk * plan.gpus[rank.index()].scratch_chunks * (plan.has_room_for_packets ? 4 : 2);
  const auto alignment = static_cast<std::uint64_t>(plan.alignment);
  return (bytes + alignment - 1) / alignment * alignment / 2;
}

/// What is wrong with the second half in such an allocation, to follow "begins at byte N".
std::optional<std::string> misplacement(const Plan& plan, const PlanTask& task, const HalfUse& use,
                                        std::uint64_t allocation) {
  const std::uint64_t half = second_half_in(plan, use.step.rank, allocation);
  if (half % word_bytes != 0) return "which splits a word of 16 bytes";
  if (const std::uint64_t own = second_half_in(plan, use.owner, allocation); own != half)
    return fmt::format("where rank {} takes it to begin at byte {}", use.owner, own);
  const auto chunk = std::min<std::uint64_t>(task.sizes.most, allocation / input_chunks(plan, use.step.rank));
  if (half + use.last_start * chunk >= 4 * gib + (use.last_start > 0 ? 1 : 0))
    return "which outgrows the executor's 32-bit offsets";
  return std::nullopt;
}

/// First those of PyTorch's allocator, then ever larger ones, and then those just above the smallest call's.
std::vector<std::uint64_t> other_allocations(const Plan& plan, const PlanTask& task, Rank rank) {
  const std::uint64_t least = whole_allocation(plan, task, rank, task.sizes.least);
  std::vector<std::uint64_t> allocations{2 * mib, 20 * mib};
  for (std::uint64_t bytes = 4 * mib; bytes <= largest_allocation; bytes *= 2) allocations.push_back(bytes);
  std::erase_if(allocations, [&](std::uint64_t bytes) { return bytes < least; });
  for (std::uint64_t more = 1; more <= sizes_in_a_row; ++more)
    allocations.push_back(least + more * input_chunks(plan, rank));
  return allocations;
}

Finding misplaced_half(const Plan& plan, const HalfUse& use, std::uint64_t allocation, const std::string& why) {
  return {.message =
              fmt::format("with an input in an allocation of {}, the second half of the scratch begins at byte {}, {}",
                          byte_size_text(allocation), second_half_in(plan, use.step.rank, allocation), why),
          .details = {"call 1 uses the first half and goes well; call 2 uses the second, and goes wrong at this step"}};
}

}  // namespace

void check_halves_of_whole_allocations(const Plan& plan, const PlanTask& task, Findings& findings) {
  for (const HalfUse& use : half_uses(plan, task)) {
    const std::int64_t last =
        std::min<std::int64_t>(task.sizes.most, task.sizes.least + sizes_in_a_row * plan.alignment);
    for (std::int64_t chunk = task.sizes.least; chunk <= last; chunk += plan.alignment) {
      const std::uint64_t allocation = whole_allocation(plan, task, use.step.rank, chunk);
      if (second_half_in(plan, use.step.rank, allocation) % word_bytes == 0) continue;
      Finding finding = misplaced_half(plan, use, allocation, *misplacement(plan, task, use, allocation));
      finding.advice = "make buffer_alignment a multiple of 16";
      report_at(plan, use.step, Kind::runtime_limit, "halves", std::move(finding), findings);
      break;
    }
  }
}

void check_halves_of_other_allocations(const Plan& plan, const PlanTask& task, Findings& findings) {
  for (const HalfUse& use : half_uses(plan, task)) {
    for (const std::uint64_t allocation : other_allocations(plan, task, use.step.rank)) {
      const std::optional<std::string> why = misplacement(plan, task, use, allocation);
      if (!why) continue;
      Finding finding = misplaced_half(plan, use, allocation, *why);
      finding.advice = "set reuse_resources, whose scratch has a fixed size";
      finding.way_out = Promise::whole_allocations;
      report_at(plan, use.step, Kind::caller_contract, "halves", std::move(finding), findings);
      break;
    }
  }
}

}  // namespace chunkproof::mscclpp
