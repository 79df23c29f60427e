// Puts one case to judges that must agree.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "core/result.hpp"
#include "formats/msccl/schedule.hpp"
#include "property/plan_sketch.hpp"

namespace chunkproof::property {

struct Trial {
  msccl::Schedule schedule;
  CheckOptions options;
};

/// Compiles a random sequence of copies and reductions, specifies what that sequence computes, and then for
/// about half of the seeds mutates the schedule.
Trial random_case(std::uint64_t seed);

struct Judgement {
  /// Empty if all agree.
  std::string disagreement;
  /// The verdict, each kind of finding, and each judge that had to pass.
  std::vector<std::string> labels;
};

constexpr const char* before_all_judges = "seen by all four judges";
constexpr const char* proved_for_every_caller = "proved for every caller";
constexpr const char* fails_at_other_size = "right at the first size, and wrong at another";
constexpr const char* fails_in_mixed_sizes = "wrong in calls of mixed sizes";
/// Added to the label of a verdict for which Z3 had to search matchings, if the interpreter confirms it.
constexpr std::string_view over_matchings = " over all matchings, and explored";

bool reports(const Result& result, std::initializer_list<Kind> kinds);
bool reports_wrong_sum(const Result& result);
std::vector<std::string> labels_of(const Result& result);

/// A guard that fails in `fill` counts as a disagreement.
Judgement guarded(const std::function<void(Judgement&)>& fill);

/// By the Z3 engine, the graph engine, the whole-question encoding and the exploring interpreter.
Judgement judge(const Trial& subject);
/// By the two engines and the exploring interpreter.
Judgement judge_plan(std::string_view json);

// Cases on which the judges disagreed: shrunk, stored, and read back.

/// These remove steps, waits and demands, or operations, for as long as the same disagreement remains.
Trial shrink(Trial subject);
PlanSketch shrink(PlanSketch sketch);

/// Writes STEM.xml, with the FIFO depth in a comment, and STEM.spec.json if there is a specification.
void save_case(const Trial& subject, const std::string& stem);

/// Reads any schedule, with those two if it has them.
Trial load_case(const std::string& xml_path);

}  // namespace chunkproof::property
