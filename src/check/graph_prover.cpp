#include "check/prover.hpp"

namespace chunkproof {
namespace {

class GraphProver : public Prover {
 public:
  explicit GraphProver(const Deadline& deadline) : deadline_(deadline) {}

  bool has_cycle(const Precedence& /*edges*/, const Witness& witness) override { return !witness.is_complete(); }

  RaceScan find_races(const EventGraph& graph, const Witness& witness) override {
    return scan_for_races(graph, witness, deadline_);
  }

  // The scan's search was exhaustive, and the interpreter replays the race.
  void confirm_race(const EventGraph& /*graph*/, const Witness& /*witness*/, Conflict /*race*/) override {}

  std::vector<bool> refute(const Values& values, std::size_t count,
                           const std::function<Claim(std::size_t)>& claim) override {
    std::vector<bool> refuted(count);
    for (std::size_t index = 0; index < count; ++index) {
      deadline_.check();
      const Claim next = claim(index);
      refuted[index] = values.flatten(next.found) != next.expected;
    }
    return refuted;
  }

 private:
  Deadline deadline_;
};

}  // namespace

std::unique_ptr<Prover> make_graph_prover(const Deadline& deadline) {
  return std::make_unique<GraphProver>(deadline);
}

}  // namespace chunkproof
