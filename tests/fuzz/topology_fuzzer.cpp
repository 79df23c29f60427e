// Any bytes are refused or read as a topology, on which a right schedule then costs at least its lower bound.
#include <cmath>

#include "cost/estimate.hpp"
#include "cost/topology.hpp"
#include "fuzz/target.hpp"
#include "harness/samples.hpp"

void chunkproof::fuzz::topology_fuzzer(std::string_view text) {
  static const msccl::Schedule ring = harness::sample("schedules/ring_allreduce_4.xml");
  const cost::Estimator estimator(ring, cost::read_topology(text));
  if (!estimator.can_run()) return;
  const std::optional<cost::Cost> cost = estimator.cost(20'000'000);
  ensure(cost && std::isfinite(cost->seconds), "a schedule that cannot hang has a cost");
  ensure(cost->ratio_to_bound() > 0.999, "no schedule beats the lower bound");
}
