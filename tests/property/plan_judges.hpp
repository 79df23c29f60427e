// Puts one plan to the Z3 engine, the graph engine and the exploring interpreter.
#pragma once

#include <string_view>

#include "property/judges.hpp"
#include "property/plan_sketch.hpp"

namespace chunkproof::property {

constexpr const char* proved_for_every_caller = "proved for every caller";
constexpr const char* fails_at_other_size = "right at the first size, and wrong at another";
constexpr const char* fails_in_mixed_sizes = "wrong in calls of mixed sizes";

/// Added to the label of a verdict for which Z3 had to search matchings, if the interpreter confirms it.
constexpr std::string_view over_matchings = " over all matchings, and explored";

Judgement judge_plan(std::string_view json);

/// Removes operations for as long as the same disagreement remains.
PlanSketch shrink(PlanSketch sketch);

}  // namespace chunkproof::property
