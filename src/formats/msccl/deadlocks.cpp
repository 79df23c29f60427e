#include "formats/msccl/deadlocks.hpp"

#include <algorithm>
#include <set>

#include "analysis/credits.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"

namespace chunkproof::msccl {
namespace {

/// The splits, largest first, at which some step gains a message. Any split between two acts as the larger one.
std::vector<std::int32_t> distinct_splits(const Schedule& schedule) {
  std::set<std::int32_t> counts;
  for_each_step(schedule, [&](StepRef /*ref*/, const Step& step) {
    if (step.effects().sends) counts.insert(step.count);
  });
  std::vector<std::int32_t> splits{largest_split};
  for (std::int32_t split = largest_split - 1; split >= 1; --split) {
    const auto gains_message = [&](std::int32_t count) { return (count - 1) / split != (count - 1) / (split + 1); };
    if (std::ranges::any_of(counts, gains_message)) splits.push_back(split);
  }
  return splits;
}

}  // namespace

Finding first_hang(const Schedule& schedule, const Layout& layout, const EventGraph& graph, const Linearization& run,
                   const CheckOptions& options) {
  if (!run.is_complete()) return explain_wait_cycle(schedule, layout, graph, graph.edges, run, Fifos{}, std::nullopt);

  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  const Splitting splitting(schedule, options.runtime);
  const std::vector<std::int32_t> splits = distinct_splits(schedule);
  for (std::size_t index = 0; index < splits.size(); ++index) {
    const bool is_below_range = index + 1 < splits.size() && splits[index + 1] >= splitting.split_at(range.least);
    if (is_below_range) continue;
    const Fifos fifos{slots_for(schedule, options), splits[index]};
    const Precedence edges = analysis::with_credits(graph, fifos);
    const Linearization held_run(graph, edges);
    if (held_run.is_complete()) continue;

    const std::uint64_t first_size = std::max(range.least, splitting.first_size_with(fifos.split));
    if (fifos.split >= splitting.split_at(range.most)) {
      return explain_wait_cycle(schedule, layout, graph, edges, held_run, fifos,
                                index == 0 ? std::nullopt : std::optional(first_size));
    }
    return {.kind = Kind::deadlock,
            .severity = Severity::note,
            .message = fmt::format("it would hang from {} on, which is above its range", byte_size_text(first_size)),
            .from_bytes = first_size};
  }
  throw InternalError("the finest split is among those tried");
}

Fifos fifos_short_of(const Finding& hang, const Schedule& schedule, const CheckOptions& options) {
  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  if (hang.from_bytes.value_or(0) <= range.least) return {};
  const std::uint64_t last_size = std::min(*hang.from_bytes - 1, range.most.value_or(*hang.from_bytes));
  return {slots_for(schedule, options), Splitting(schedule, options.runtime).split_at(last_size)};
}

Bounds bounds_of(const Fifos& fifos, const Schedule& schedule, const CheckOptions& options) {
  if (!fifos.slots) return {.slots = 0};
  Bounds bounds;
  if (*fifos.slots > fifo_slots(schedule.protocol)) bounds.slots = fifos.slots;
  if (fifos.split == 1) return bounds;
  const std::uint64_t last_size = Splitting(schedule, options.runtime).first_size_with(fifos.split - 1) - 1;
  bounds.max_bytes =
      std::min(last_size, size_range(schedule, options.max_bytes, options.runtime).most.value_or(last_size));
  return bounds;
}

}  // namespace chunkproof::msccl
