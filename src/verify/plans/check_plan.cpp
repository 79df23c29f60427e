#include "verify/plans/check_plan.hpp"

#include <algorithm>

#include "events/matching.hpp"
#include "support/byte_size.hpp"
#include "verify/plans/matchings.hpp"
#include "verify/plans/plan_calls.hpp"
#include "verify/plans/plan_hangs.hpp"
#include "verify/plans/quirks.hpp"
#include "verify/plans/weak_ordering.hpp"
#include "verify/races.hpp"

namespace chunkproof {
namespace {

/// The obligations at one size.
class SizeChecker {
 public:
  SizeChecker(const Plan& plan, const PlanTask& task, Inquiry& inquiry)
      : plan_(plan), task_(task), inquiry_(inquiry), search_(inquiry) {}

  /// If it gives up after it has found something, that still counts.
  std::vector<Finding> check(std::int64_t chunk_bytes) {
    Findings found;
    try {
      inquiry_.begin("building the event graph");
      const PlanCalls calls(plan_, task_, chunk_bytes, calls_checked, inquiry_.deadline, found);
      if (!calls.can_run() || !check_hangs(calls, found))
        throw Undecided("an allowed finding leaves no run that ends, so races and sums are undecided");
      check_data(calls, found);
    } catch (const Undecided& undecided) {
      if (found.all().empty()) throw;
      inquiry_.result.reason = undecided.what();
    }
    return std::move(found).take();
  }

 private:
  bool check_hangs(const PlanCalls& calls, Findings& found) {
    inquiry_.begin("looking for wait cycles");
    const Precedence held = calls.with_holds(calls.graph());
    ensure(!inquiry_.prover->has_cycle(within_calls(calls.graph(), held), calls.run()),
           "a graph with a complete run has no cycle");
    const std::optional<std::vector<EventId>> beginning = search_.find_hang(calls.graph(), held, calls.run());
    if (!beginning) return true;
    const Witness run = run_with_counters(calls.graph(), held, *beginning);
    found.add(run.is_complete() ? explain_missed_release(calls.narrator(), calls.graph(), *beginning)
                                : calls.explain_stop(run));
    return false;
  }

  void check_data(const PlanCalls& calls, Findings& found) {
    const Specification specification = task_.specification(calls.execution().layout);
    const EventGraph& graph = calls.graph();
    inquiry_.begin("looking for races");
    const RaceScan scan = inquiry_.prover->find_races(graph, calls.run());
    const Values values(graph, calls.run());
    const Model model{calls.narrator(), calls.execution().layout, specification, graph, calls.run(), values};
    if (graph.matching_is_fixed()) return check_matching(model, scan, false, found);

    inquiry_.begin("trying all matchings");
    const std::optional<std::vector<EventId>> wrong = search_.find_wrong_data(model, scan.races);
    const Witness run = wrong ? run_with_counters(graph, graph.edges, *wrong) : calls.run();
    ensure(run.is_complete(), "a plan in which Z3 finds no hang ends after any beginning");
    const EventGraph matched = with_matching_of(graph, run);
    const Values its_values(matched, run);
    check_matching({model.narrator, model.layout, specification, matched, run, its_values},
                   wrong ? inquiry_.prover->find_races(matched, run) : RaceScan(), true, found);
    if (!wrong) return;
    ensure(std::ranges::count(found.all(), Severity::error, &Finding::severity) > 0,
           "the matching that Z3 picks goes wrong");
    throw Undecided("the search over matchings stopped at the first that goes wrong");
  }

  void check_matching(const Model& model, const RaceScan& scan, bool is_one_of_several, Findings& found) {
    inquiry_.begin("comparing sums");
    inquiry_.check_data(model, scan, found, is_one_of_several);
    if (scan.races.empty()) warn_of_weak_ordering(model, inquiry_.deadline, found);
    const auto is_harmless_if_sums_are_right = [&](Conflict race) { return shows_in_values(model.graph, race); };
    if (inquiry_.options.allowed.contains(Kind::race) &&
        !std::ranges::all_of(scan.races, is_harmless_if_sums_are_right)) {
      throw Undecided("an allowed race with a caller or over packets can hang or change an output");
    }
  }

  const Plan& plan_;
  const PlanTask& task_;
  Inquiry& inquiry_;
  MatchingSearch search_;
};

class RangeChecker {
 public:
  RangeChecker(const Plan& plan, const PlanTask& task, Inquiry& inquiry)
      : plan_(plan),
        task_(task),
        inquiry_(inquiry),
        sizes_(sizes_of(plan, task.max_bytes)),
        at_size_(plan, task, inquiry) {}

  void check() {
    state_bounds();
    std::optional<std::int64_t> good;
    for (const std::int64_t size : sizes_.to_check) {
      std::vector<Finding> found = at_size_.check(size);
      const bool is_bad = fails(found);
      if (is_bad && good) narrow_down(*good, size, found);
      keep(std::move(found));
      if (is_bad && sizes_.to_check.size() > 1 && inquiry_.result.reason.empty())
        inquiry_.result.reason = "larger calls were not checked";
      if (is_bad) return;
      good = size;
    }
  }

 private:
  std::uint64_t call_bytes(std::int64_t chunk_bytes) const {
    return static_cast<std::uint64_t>(chunk_bytes * plan_.chunks_per_call());
  }

  bool is_fault(const Finding& finding) const {
    return finding.severity == Severity::error && !inquiry_.options.allowed.contains(finding.kind);
  }
  bool fails(const std::vector<Finding>& found) const {
    return std::ranges::any_of(found, [&](const Finding& finding) { return is_fault(finding); });
  }

  /// Larger sizes repeat the warnings of smaller ones.
  void keep(std::vector<Finding> found) {
    std::erase_if(found, [&](const Finding& finding) {
      return std::ranges::count(inquiry_.findings.all(), finding.kind, &Finding::kind) > 0;
    });
    for (Finding& finding : found) inquiry_.findings.add(std::move(finding));
  }

  /// Bisects by whole rounds, and then tries the smallest size that begins the failing round.
  void narrow_down(std::int64_t good, std::int64_t bad, std::vector<Finding>& found) {
    const auto try_size = [&](std::int64_t size) {
      std::vector<Finding> there = at_size_.check(size);
      if (!fails(there)) return static_cast<void>(good = size);
      bad = size;
      found = std::move(there);
    };
    try {
      while (good / sizes_.step < (bad - 1) / sizes_.step)
        try_size((good / sizes_.step + 1 + (bad - 1) / sizes_.step) / 2 * sizes_.step);
      if (good + sizes_.grain < bad) try_size(good + sizes_.grain);
    } catch (const Undecided& undecided) {
      inquiry_.result.reason = fmt::format("smaller calls may fail too: {}", undecided.what());
    }
    for (Finding& finding : found) {
      if (!is_fault(finding)) continue;
      finding.from_bytes = call_bytes(bad);
      finding.message += fmt::format(", from calls of {} on", byte_size_text(call_bytes(bad)));
    }
  }

  void state_bounds() {
    Bounds& bounds = inquiry_.result.bounds;
    bounds.calls = calls_checked;
    bounds.rounds = most_rounds(plan_, sizes_.to_check.back());
    if ((bounds.rounds || plan_.reuses_scratch) && task_.max_bytes < plan_.max_bytes)
      bounds.max_bytes = task_.max_bytes;
    if (!sizes_.scratch_limit) return;
    const bool is_open_ended = task_.max_bytes == Plan::unbounded;
    bounds.max_bytes = call_bytes(*sizes_.scratch_limit);
    inquiry_.findings.add(
        {.kind = Kind::runtime_limit,
         .severity = is_open_ended ? Severity::note : Severity::error,
         .message = fmt::format("above {} its scratch chunks outgrow the area that reuse_resources shares",
                                byte_size_text(*bounds.max_bytes)),
         .advice = fmt::format("set max_message_size to {} or less", *bounds.max_bytes),
         .from_bytes = call_bytes(*sizes_.scratch_limit + plan_.alignment)});
  }

  const Plan& plan_;
  const PlanTask& task_;
  Inquiry& inquiry_;
  PlanSizes sizes_;
  SizeChecker at_size_;
};

}  // namespace

Result check_plan(const Plan& plan, const CheckOptions& options, const Deadline& deadline, const OutputJudge& judge) {
  Inquiry inquiry(plan.op_count(), options, deadline, judge);
  inquiry.result.assumptions = {"signals, semaphores and barriers order memory",
                                "all blocks are resident",
                                "the operator is associative and commutative",
                                "the runtime itself is right",
                                "sizes divide evenly",
                                "the plan runs alone, back to back"};
  return inquiry.conclude([&] {
    const std::optional<PlanTask> task = prepare(plan, options, inquiry.result.subject.emplace(), inquiry.findings);
    if (!task) throw Undecided("an allowed finding leaves the plan without a meaning to check");
    RangeChecker(plan, *task, inquiry).check();
    mention_quirks(plan, inquiry.findings);
    inquiry.require_specification(*task, "the collective " + in_quotes(plan.collective));
  });
}

}  // namespace chunkproof
