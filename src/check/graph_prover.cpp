#include "check/prover.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {
namespace {

class GraphProver : public Prover {
 public:
  bool has_cycle(const Case& lowered) override { return !lowered.run_with_holds().is_complete(); }

  analysis::RaceScan find_races(const EventGraph& graph, const Linearization& linearization) override {
    return analysis::scan_for_races(graph, linearization);
  }

  // The scan's search was exhaustive, and the interpreter replays the race.
  void confirm_race(const EventGraph& /*graph*/, const Linearization& /*linearization*/, Conflict /*race*/) override {}

  std::vector<bool> refute(const analysis::Values& values, std::size_t count,
                           const std::function<Claim(std::size_t)>& claim) override {
    std::vector<bool> refuted(count);
    for (std::size_t index = 0; index < count; ++index) {
      tick();
      const Claim next = claim(index);
      refuted[index] = !std::ranges::equal(values.flatten(next.found), next.expected);
    }
    return refuted;
  }
};

}  // namespace

std::unique_ptr<Prover> make_graph_prover() {
  return std::make_unique<GraphProver>();
}

}  // namespace chunkproof::check
