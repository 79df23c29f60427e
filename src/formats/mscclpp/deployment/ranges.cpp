// Which plan of a set takes which sizes.
#include <algorithm>
#include <map>

#include "formats/mscclpp/deployment/deployment.hpp"
#include "formats/mscclpp/deployment/sequences.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::mscclpp {
namespace {

/// In bytes of a call.
struct Range {
  explicit Range(const PlanTask& task)
      : plan(&task.plan()),
        least(plan->call_bytes(task.sizes.least)),
        most(plan->call_bytes(task.sizes.most)),
        step(plan->call_bytes(plan->alignment)) {}

  const Plan* plan;
  std::uint64_t least;
  std::uint64_t most;
  std::uint64_t step;
};

void report_collective(const std::string& collective, std::vector<Range> ranges, Findings& findings) {
  const auto warn = [&](std::string message, std::string advice) {
    findings.add({.kind = Kind::runtimes,
                  .severity = Severity::warning,
                  .message = std::move(message),
                  .advice = std::move(advice)});
  };
  std::ranges::stable_sort(ranges, {}, &Range::least);
  std::vector<std::string> steps;
  std::vector<std::string> overlaps;
  const Range* furthest = nullptr;
  for (const Range& range : ranges) {
    steps.push_back(fmt::format("{} takes {} to {}, in steps of {}", range.plan->name, byte_size_text(range.least),
                                byte_size_text(range.most), byte_size_text(range.step)));
    if (furthest != nullptr && range.least <= furthest->most) {
      overlaps.push_back(fmt::format("{} and {} both take an {} of {} to {}", furthest->plan->name, range.plan->name,
                                     collective, byte_size_text(range.least),
                                     byte_size_text(std::min(range.most, furthest->most))));
    }
    // Between two ranges that meet, each plan's own steps leave out some sizes anyway.
    if (furthest != nullptr && range.least > furthest->most + std::max(range.step, furthest->step)) {
      warn(fmt::format("no plan takes an {} above {} and below {}, between {} and {}", collective,
                       byte_size_text(furthest->most), byte_size_text(range.least), furthest->plan->name,
                       range.plan->name),
           "widen one of the two ranges, or see that callers have a fallback");
    }
    if (furthest == nullptr || range.most > furthest->most) furthest = &range;
  }
  if (!overlaps.empty()) {
    warn(overlaps.front() + ", so the choice is the caller's",
         "begin the range of one just above the end of the other, unless you choose between them yourself");
    findings.all().back().details.assign(overlaps.begin() + 1, overlaps.end());
  }
  findings.add(
      {.kind = Kind::runtimes,
       .severity = Severity::note,
       .message = fmt::format("no plan takes an {} below {}, above {}, or between the steps of its range", collective,
                              byte_size_text(ranges.front().least), byte_size_text(furthest->most)),
       .details = std::move(steps)});
}

}  // namespace

bool share_a_size(const PlanTask& one, const PlanTask& other) {
  return Range(one).least <= Range(other).most && Range(other).least <= Range(one).most;
}

void report_ranges(const std::vector<PlanTask>& tasks, Findings& findings) {
  std::map<std::string, std::vector<Range>> by_collective;
  for (const PlanTask& task : tasks)
    by_collective[fmt::format("{} {}", placement_names[task.placement], task.plan().collective)].emplace_back(task);
  for (auto& [collective, ranges] : by_collective) report_collective(collective, std::move(ranges), findings);
}

}  // namespace chunkproof::mscclpp
