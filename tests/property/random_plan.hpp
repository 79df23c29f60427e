// Small plans from a seed: AllReduces that are right by construction, and blocks that only contend, both with edits.
#pragma once

#include "property/plan_sketch.hpp"
#include "support/random.hpp"

namespace chunkproof::property {

PlanSketch random_allreduce(Random& random);
PlanSketch random_plan(std::uint64_t seed);

}  // namespace chunkproof::property
