#include <algorithm>

#include "family/guessing/guessing.hpp"
#include "ir/family/shapes.hpp"
#include "support/random.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Takes the first of each kind, and ever fewer of the others, so that no rare kind is missed.
class Sieve {
 public:
  bool takes(std::array<std::int64_t, 4> kind) {
    // Far more than a fit has terms. Past it, the samples of a kind grow with the logarithm of its steps.
    constexpr std::size_t first = 150;
    constexpr std::size_t later = 30;
    tick();
    const std::size_t seen = ++seen_[kind];
    return seen <= first || random_.below(seen) < later;
  }

 private:
  std::map<std::array<std::int64_t, 4>, std::size_t> seen_;
  Random random_{0};
};

class Sampler {
 public:
  Sampler(const Sites& sites, const Size& size, Samples& samples)
      : family_(sites.family()), run_(sites, size), size_(size), samples_(samples) {
    samples.sites.resize(sites.steps().size());
  }

  void add_values() {
    const std::vector<ValueLabel> arcs = arcs_in(run_, size_);
    const std::vector<ValueLabel> seated = size_.extents.size() == 1 ? arcs_in(run_, size_, sampled_seats()) : arcs;
    const std::vector<ValueLabel> parts = parts_in(run_, size_);
    Sieve sieve;
    for (std::size_t index = 0; index < run_.steps.size(); ++index) {
      const StepRun::Step& step = run_.steps[index];
      const ValueLabel part = parts[index];
      const std::array operands{label_of(step.operands.front(), parts, size_),
                                label_of(step.operands.back(), parts, size_)};
      const auto number_of = [](const ValueLabel& label) { return static_cast<std::int64_t>(label.kind); };
      if (!sieve.takes({site_of(index), number_of(part), number_of(operands[0]), number_of(operands[1])})) continue;
      Samples::OfSite& site = samples_.sites[step.sample.site];
      const std::vector<std::int64_t>& variables = step.sample.variables;
      site.arcs.push_back(sample_of(variables, arcs[index]));
      site.seated_arcs.push_back(sample_of(variables, seated[index]));
      site.parts.push_back(sample_of(variables, part));
      if (step.operands.size() == 1 && part.kind != ValueKind::part_of_sum) continue;
      for (std::size_t operand = 0; operand < step.operands.size(); ++operand) {
        const ValueLabel leaf = operands.at(operand);
        site.leaves.at(operand).push_back(sample_of(variables, {leaf.kind, 0, leaf.start}));
        if (leaf.kind != ValueKind::single) std::ranges::fill(site.leaves.at(operand).back().start, std::nullopt);
      }
    }
  }

  void add_waits() {
    for (std::size_t index = 0; index < run_.steps.size(); ++index) {
      const StepRun::Step& step = run_.steps[index];
      if (index > step.block) add_wait(index - 1, index);
      if (step.sender) add_wait(*step.sender, index);
      for (const std::size_t awaited : step.awaited) add_wait(awaited, index);
    }
    for (std::vector<std::size_t> receives : run_.fifos) {
      if (samples_.packing) std::erase_if(receives, [&](std::size_t receive) { return run_.steps[receive].lane > 0; });
      for (const std::int32_t slots : std::set{few_slots, fifo_slots(family_.protocol)}) {
        const auto lag = static_cast<std::size_t>(slots);
        for (std::size_t message = lag; message < receives.size(); ++message)
          add_wait(receives[message - lag], *run_.steps[receives[message]].sender, slots);
      }
    }
  }

  void add_matches() {
    // A wrong relation is likeliest to pair a receive with a send that is close to its own.
    constexpr std::size_t neighbours = 3;
    Sieve sieve;
    for (const std::vector<std::size_t>& receives : run_.fifos) {
      for (std::size_t own = 0; own < receives.size(); ++own) {
        const StepSample& receive = run_.steps[receives[own]].sample;
        const std::size_t end = std::min(receives.size(), own + neighbours + 1);
        for (std::size_t other = own - std::min(own, neighbours); other < end; ++other) {
          const std::size_t sender = *run_.steps[receives[other]].sender;
          if (!sieve.takes({site_of(sender), site_of(receives[own]), other == own ? 1 : 0})) continue;
          const StepSample& send = run_.steps[sender].sample;
          MatchSamples& pairs = samples_.matches[{send.site, receive.site}];
          std::vector<PairSample>& side = other == own ? pairs.meeting : pairs.apart;
          side.emplace_back(send.variables, receive.variables);
        }
      }
    }
  }

  void add_paths() {
    Sieve sieve;
    for (const StepRun::Conflict& conflict : run_.conflicts) {
      if (!sieve.takes({site_of(conflict.earlier), site_of(conflict.later), conflict.later_writes ? 1 : 0})) continue;
      const std::vector<PathGuess> paths = paths_for(run_, conflict);
      samples_.lacks_paths = samples_.lacks_paths || paths.empty();
      samples_.paths[{run_.steps[conflict.earlier].sample.site, run_.steps[conflict.later].sample.site}].insert(
          paths.begin(), paths.end());
    }
  }

 private:
  std::int64_t site_of(std::size_t step) const { return static_cast<std::int64_t>(run_.steps[step].sample.site); }

  std::vector<std::int64_t> sampled_seats() {
    std::vector<std::int64_t> seats = seats_in(run_, size_.ranks());
    for (std::int32_t rank = 0; rank < size_.ranks(); ++rank)
      samples_.seats.push_back(sample_of(size_.variables(rank), {ValueKind::single, 0, {0, seats[rank]}}));
    return seats;
  }

  ValueSample sample_of(const std::vector<std::int64_t>& variables, const ValueLabel& label) const {
    const std::vector<std::int64_t> chunk = coordinates_in(shape_of(family_, Buffer::input), label.chunk, variables);
    ValueSample sample{variables, label.kind, {chunk.begin(), chunk.end()}};
    for (const std::int32_t ring : size_.extents) {
      const std::size_t part = label.start.size() - size_.extents.size() + sample.start.size();
      sample.start.push_back(label.extents.at(part) < ring ? std::optional(label.start.at(part)) : std::nullopt);
      sample.extents.emplace_back(label.extents.at(part));
    }
    return sample;
  }

  void add_wait(std::size_t earlier, std::size_t later, std::int32_t slots = 0) {
    if (waits_.takes({site_of(earlier), site_of(later), slots}))
      samples_.waits.push_back({run_.steps[earlier].sample, run_.steps[later].sample, slots});
  }

  const Family& family_;
  StepRun run_;
  const Size& size_;
  Samples& samples_;
  Sieve waits_;
};

}  // namespace

void add_samples(const Sites& sites, const Size& size, Samples& samples) {
  Sampler sampler(sites, size, samples);
  sampler.add_values();
  sampler.add_waits();
  sampler.add_matches();
  sampler.add_paths();
}

}  // namespace chunkproof::family
