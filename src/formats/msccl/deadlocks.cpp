#include "formats/msccl/deadlocks.hpp"

#include <algorithm>
#include <set>

#include "analysis/credits.hpp"
#include "formats/msccl/wait_cycle.hpp"
#include "support/byte_size.hpp"

namespace chunkproof {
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

struct View {
  View(const EventGraph& graph, const Fifos& with) : fifos(with), edges(with_credits(graph, with)), run(graph, edges) {}

  Fifos fifos;
  Precedence edges;
  Witness run;
};

}  // namespace

bool check_deadlocks(const Schedule& schedule, const Layout& layout, const EventGraph& graph, const Witness& witness,
                     const CheckOptions& options, Prover& prover, Findings& findings, Bounds& bounds) {
  const std::optional<std::int32_t> slots = slots_for(schedule, options);
  if (slots.value_or(std::numeric_limits<std::int32_t>::max()) > fifo_slots(schedule.protocol))
    bounds.slots = options.slots;
  if (!witness.is_complete()) {
    ensure(prover.has_cycle(graph.edges, witness), "a run that cannot end has a cycle");
    findings.add(explain_wait_cycle(schedule, layout, graph, graph.edges, witness, Fifos{}, std::nullopt));
    return false;
  }
  if (const View worst(graph, {slots, 1}); worst.run.is_complete()) return !prover.has_cycle(worst.edges, worst.run);

  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  const Splitting splitting(schedule, options.runtime);
  const std::vector<std::int32_t> splits = distinct_splits(schedule);
  for (std::size_t index = 0; index < splits.size(); ++index) {
    const bool is_below_range = index + 1 < splits.size() && splits[index + 1] >= splitting.split_at(range.least);
    if (is_below_range) continue;
    const View view(graph, {slots, splits[index]});
    const std::uint64_t first_size = std::max(range.least, splitting.first_size_with(splits[index]));
    if (splits[index] < splitting.split_at(range.most)) {
      if (view.run.is_complete()) continue;
      bounds.max_bytes = range.most;
      findings.add(
          {.kind = Kind::deadlock,
           .severity = Severity::note,
           .message = fmt::format("it would hang from {} on, which is above its range", byte_size_text(first_size)),
           .from_bytes = first_size});
      return true;
    }
    if (!prover.has_cycle(view.edges, view.run)) continue;
    findings.add(explain_wait_cycle(schedule, layout, graph, view.edges, view.run, view.fifos,
                                    index == 0 ? std::nullopt : std::optional(first_size)));
    // What is left to prove if the deadlock is allowed.
    if (first_size > range.least) {
      bounds.max_bytes = first_size - 1;
    } else {
      bounds.slots = 0;
    }
    return !prover.has_cycle(graph.edges, witness);
  }
  throw InternalError("the finest split is among those tried");
}

}  // namespace chunkproof
