#include "family/sampling.hpp"

#include <algorithm>
#include <map>

#include "analysis/credits.hpp"
#include "analysis/values.hpp"
#include "family/instantiate.hpp"
#include "formats/msccl/lowering.hpp"
#include "formats/msccl/runtime.hpp"
#include "support/error.hpp"
#include "support/random.hpp"

namespace chunkproof::family {
namespace {

constexpr std::size_t steps_per_site = 300;

ResultSample as_arc(const Sum& sum, const Layout& layout) {
  std::vector<InputChunk> inputs;
  for (const Term& term : sum) {
    const std::optional<InputChunk> input = layout.initial_content(term.source);
    if (!input || term.times != 1 || (!inputs.empty() && input->chunk != inputs.front().chunk)) return {};
    inputs.push_back(*input);
  }
  ResultSample arc{.chunk = inputs.front().chunk, .length = std::ssize(inputs)};
  int starts = 0;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Rank before = inputs[(index + inputs.size() - 1) % inputs.size()].rank;
    if ((before.value + 1) % layout.ranks() == inputs[index].rank.value) continue;
    arc.start = inputs[index].rank.value;
    ++starts;
  }
  return starts <= 1 ? arc : ResultSample{};
}

}  // namespace

void add_samples(const Sites& sites, std::int32_t ranks, Samples& samples) {
  const Family& family = sites.family();
  std::map<const FamilyStep*, std::size_t> site_of;
  for (const StepSite& site : sites.steps()) site_of[site.step] = site.index;
  std::vector<std::pair<StepRef, StepSample>> steps;
  std::vector<std::size_t> instances(sites.steps().size());
  const msccl::Schedule schedule =
      instantiate(family, ranks, [&](StepRef ref, const FamilyStep& step, std::span<const std::int64_t> variables) {
        steps.emplace_back(ref, StepSample{site_of.at(&step), {variables.begin(), variables.end()}});
        ++instances[steps.back().second.site];
      });
  std::ranges::sort(steps, {}, &std::pair<StepRef, StepSample>::first);

  const std::int64_t n = ranks;
  const Rank root(family.root.evaluate({&n, 1}));
  const Layout layout = msccl::layout_of(schedule, buffer_sizes(schedule, family.collective, root), family.placement);
  Findings none;
  const std::optional<msccl::Wiring> wiring = wire(schedule, none);
  ensure(wiring.has_value(), "only sizes that are proved are sampled");
  const EventGraph graph = lower(schedule, *wiring, layout);
  const analysis::Values values(graph, Linearization(graph, graph.edges));
  const Precedence waits = analysis::with_credits(graph, {fifo_slots(family.protocol), 1});

  // A nop counts as part of the step that it stands before.
  const auto step_of = [&](EventId event) -> const StepSample& {
    return std::ranges::lower_bound(steps, graph.step(event), {}, &std::pair<StepRef, StepSample>::first)->second;
  };
  Random random(0);
  samples.results.resize(sites.steps().size());
  for (const Origin& origin : graph.origins) {
    const StepSample& step = step_of(origin.first);
    if (random.below(instances[step.site]) >= steps_per_site) continue;
    const EventId last = graph.last_of_step(origin.first);
    for (EventId event = origin.first; event <= last; ++event.value) {
      for (const Edge& edge : waits.into(event)) {
        if (&step_of(edge.from) != &step) samples.waits.push_back({step_of(edge.from), step});
      }
    }
    if (const Maybe<analysis::ValueId> value = values.of(last)) {
      samples.results[step.site].push_back(as_arc(values.flatten(*value), layout));
      samples.results[step.site].back().variables = step.variables;
    }
  }
}

}  // namespace chunkproof::family
