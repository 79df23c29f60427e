// Small plans from a seed: AllReduces that are right by construction, and blocks that only contend, both with edits.
#pragma once

#include "property/plan_sketch.hpp"
#include "support/random.hpp"

namespace chunkproof::property {

PlanSketch random_allreduce(Random& random);
PlanSketch random_plan(std::uint64_t seed);

/// Half the time unchanged; otherwise with an edit or two, on one rank or alike on all.
PlanSketch edited(PlanSketch sketch, Random& random);

/// An AllReduce on two ranks whose fate turns on the sizes of its calls: slices that may not nest, pipelines with
/// credits and short rings, and scratch that may be guarded only at one size.
PlanSketch random_sized_plan(std::uint64_t seed);

}  // namespace chunkproof::property
