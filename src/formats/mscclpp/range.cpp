#include "formats/mscclpp/range.hpp"

#include <algorithm>
#include <set>

#include "core/verdict.hpp"
#include "formats/mscclpp/callers.hpp"
#include "formats/mscclpp/limits.hpp"
#include "formats/mscclpp/quirks.hpp"
#include "formats/mscclpp/range_search.hpp"
#include "formats/mscclpp/releases.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::mscclpp {
namespace {

void state_range(const Plan& plan, const PlanTask& task, const CheckOptions& options, Result& result,
                 Findings& findings) {
  const PlanSizes& sizes = task.sizes;
  result.needs = needs_of(plan);
  result.assumptions = assumptions_of(plan, task, options);
  const bool has_pipelines = most_rounds(plan, sizes.first).has_value();
  if ((has_pipelines || plan.reuses_scratch) && task.max_bytes < plan.max_bytes)
    result.bounds.max_bytes = task.max_bytes;
  result.covers = Coverage{.min_bytes = plan.call_bytes(sizes.least),
                           .max_bytes = plan.call_bytes(sizes.most),
                           .multiple_of = plan.call_bytes(plan.alignment),
                           .calls = Coverage::Calls{.has_pipelines = has_pipelines,
                                                    .have_one_size = options.assumes(Promise::same_size),
                                                    .divide_evenly = options.assumes(Promise::even_sizes)},
                           .exclusions = exclusions_of(plan, task, options)};

  const bool is_open_ended = task.max_bytes == Plan::unbounded && !sizes.fits_nothing;
  // Every plan without a range meets the end of 32-bit offsets, and `covers` says where.
  if (sizes.limit == PlanSizes::Limit::none || (sizes.limit == PlanSizes::Limit::offsets && is_open_ended)) return;
  constexpr Names<PlanSizes::Limit, 4> causes{{"", "its offsets outgrow the executor's 32 bits",
                                               "a pipeline has more rounds than the executor's 16 bits count",
                                               "its scratch chunks outgrow the area that reuse_resources shares"}};
  result.bounds.max_bytes = result.covers->max_bytes;
  Finding finding{.kind = Kind::runtime_limit, .severity = is_open_ended ? Severity::note : Severity::error};
  if (sizes.fits_nothing) {
    finding.message = fmt::format("at every size of its range, {}", causes[sizes.limit]);
  } else {
    finding.message = fmt::format("above {} {}", byte_size_text(plan.call_bytes(sizes.most)), causes[sizes.limit]);
    finding.advice = fmt::format("set max_message_size to {} or less", *result.bounds.max_bytes);
    finding.from_bytes = plan.call_bytes(sizes.most + plan.alignment);
  }
  findings.add(std::move(finding));
}

/// Nothing else depends on the flag or on the half of the scratch.
bool has_packets(const Plan& plan) {
  bool has_some = false;
  for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) { has_some = has_some || moves_packets(op.type); });
  return has_some;
}

/// Of the faults of a replayed graph, the one that best shows stale data, as a hazard.
Finding replay_hazard(std::vector<Finding> faults) {
  const auto stale = std::ranges::find(faults, Reach::yes, &Finding::reaches_output);
  Finding hazard = std::move(stale != faults.end() ? *stale : faults.front());
  hazard.kind = Kind::caller_contract;
  hazard.message =
      "a replayed CUDA graph repeats its packet flag and its half of the scratch, so a poll can take the packets of "
      "another replay";
  hazard.details.insert(hazard.details.begin(), "calls 1 and 2 are two replays of a graph of one call");
  hazard.advice = "send plain data, with a signal and a wait, or keep this plan out of graphs";
  hazard.way_out = Promise::eager;
  return hazard;
}

/// A plan must be right for eager calls on the newest executor, on each older one, and in a replayed graph.
///
/// Replays differ from eager calls in two ways: a poll may find its flag at once, and calls need not change halves.
/// They are therefore checked with plain loads for polls, and with all calls in one half. If that has no race and no
/// unfenced write, every poll sees its packets anyway, and any mix of eager calls and graphs has the runs of that
/// model.
class LaunchCheck {
 public:
  LaunchCheck(const Plan& plan, const PlanTask& task, Checker& checker)
      : plan_(plan), task_(task), checker_(checker), options_(checker.options), newest_(plan, task, checker, own_) {}

  /// The cheap searches come first: after an error with a way out, the check starts anew under that option.
  void check() {
    const bool fails = newest_.fails_at_first_size();
    add_faults(std::exchange(own_, {}), task_.launching.executor);

    const bool has_own_fault = has_fault_for_all_callers(checker_.findings.all(), options_);

    if (fails || is_undecided()) return;
    const bool is_right_in_replays = !has_own_fault && check_replays(&RangeSearch::fails_at_first_size);
    if (!has_own_fault && has_fault(checker_.findings.all(), options_)) return;

    if (fails_where_missliced()) return;
    const bool fails_later = newest_.fails_at_other_sizes();
    add_faults(std::exchange(own_, {}), task_.launching.executor);
    if (fails_later || is_undecided() || fails_on_older_executors() || is_undecided()) return;
    if (is_right_in_replays) check_replays(&RangeSearch::fails_at_other_sizes);
    if (!is_undecided()) checker_.result.reason = open_on_a_release_;
  }

 private:
  bool is_undecided() const { return !checker_.result.reason.empty(); }

  void add_faults(Findings found, Executor executor) {
    for (Finding& finding : std::move(found).take()) {
      const bool is_error = is_fault(finding, options_);
      if (!is_error && std::ranges::count(checker_.findings.all(), finding.kind, &Finding::kind) > 0) continue;
      if (is_error) blame_release(finding, executor, options_);
      checker_.findings.add(std::move(finding));
    }
  }

  /// The argument for all sizes knows only the slices of the main branch, so it proves nothing of the others.
  bool fails_where_missliced() {
    for (const Executor executor : executors_of(options_)) {
      const std::int64_t last = std::min(largest_missliced_chunk(plan_, executor), task_.sizes.most);
      std::int64_t size = task_.sizes.least;
      while (size <= last && !newest_.is_covered(size)) size += plan_.alignment;
      if (size > last) continue;

      // A fault that the main branch has too is not the release's.
      const bool fails_on_newest = executor != task_.launching.executor && newest_.fails_at(size);
      add_faults(std::exchange(own_, {}), task_.launching.executor);
      if (fails_on_newest) return true;
      const PlanTask release = task_.launched({executor});
      Findings found;
      if (!RangeSearch(plan_, release, checker_, found).fails_at(size)) {
        open_on_a_release_ = fmt::format(
            "MSCCL++ {} misplaces its slices in calls of up to {}, and the smallest had no fault; see --executor",
            executor_names[executor], byte_size_text(plan_.call_bytes(last)));
        continue;
      }
      for (Finding& finding : found.all()) {
        finding.advice = fmt::format("set min_message_size to {} or more", plan_.call_bytes(last + plan_.alignment));
        finding.details.emplace_back(
            "that release misplaces the slices of an operand with fewer aligned units than its group has blocks");
      }
      add_faults(std::move(found), executor);
      return true;
    }
    return false;
  }

  bool fails_on_older_executors() {
    for (const Executor executor : executors_of(options_)) {
      if (!differ_in_order(plan_, executor, task_.launching.executor)) continue;
      const PlanTask release = task_.launched({executor});
      Findings found;
      RangeSearch search(plan_, release, checker_, found);
      const bool fails = search.fails_at_first_size() || (!is_undecided() && search.fails_at_other_sizes());
      add_faults(std::move(found), executor);
      if (fails) return true;
    }
    return false;
  }

  /// True if replays had to be searched, and showed no fault. They are tried on the oldest executor, which orders
  /// least.
  bool check_replays(bool (RangeSearch::*fails)()) {
    if (options_.assumes(Promise::eager) || !has_packets(plan_)) return false;
    const Executor oldest = executors_of(options_).back();
    const bool orders_less =
        fails == &RangeSearch::fails_at_other_sizes && differ_in_order(plan_, oldest, task_.launching.executor);
    const PlanTask replayed = task_.launched({orders_less ? oldest : task_.launching.executor, true});
    Findings found;
    RangeSearch search(plan_, replayed, checker_, found);
    const Bounds of_eager_calls = checker_.result.bounds;
    bool has_failed = false;
    if (const std::optional<std::string> reason = attempt([&] { has_failed = (search.*fails)(); }))
      checker_.result.reason = *reason;
    checker_.result.bounds = of_eager_calls;
    if (!has_failed && !is_undecided()) return true;

    std::erase_if(found.all(), [&](const Finding& finding) { return !is_fault(finding, options_); });
    if (has_failed) checker_.findings.add(replay_hazard(std::move(found).take()));
    if (has_failed || options_.allowed.contains(Kind::caller_contract)) {
      checker_.result.reason.clear();
    } else {
      checker_.result.reason = "in a replayed CUDA graph, which --assume eager rules out, " + checker_.result.reason;
    }
    return false;
  }

  const Plan& plan_;
  const PlanTask& task_;
  Checker& checker_;
  const CheckOptions& options_;
  Findings own_;
  RangeSearch newest_;
  /// It counts only if nothing else is wrong.
  std::string open_on_a_release_;
};

}  // namespace

void check_range(const Plan& plan, const PlanTask& task, Checker& checker) {
  state_range(plan, task, checker.options, checker.result, checker.findings);
  LaunchCheck(plan, task, checker).check();
  mention_quirks(plan, checker.options, checker.findings);
  checker.require_specification(task, "the collective " + in_quotes(plan.collective));
}

void claim_samples(const Plan& plan, const PlanTask& task, const CheckOptions& options,
                   std::span<const Setting> settings, Result& result, Findings& findings) {
  state_range(plan, task, options, result, findings);
  std::set<std::int64_t> sizes;
  for (const Setting& setting : settings) {
    if (setting.chunk_bytes.empty()) throw InputError("it is for a schedule with FIFOs, and this is a plan");
    for (const std::int64_t size : setting.chunk_bytes) {
      if (size < task.sizes.least || size > task.sizes.most || size % plan.alignment != 0)
        throw InputError(
            fmt::format("it is for chunks of {}, which no call in the plan's range has", byte_size_text(size)));
      sizes.insert(size);
    }
    count_as_unrolled(plan, setting.chunk_bytes, result.bounds);
  }
  Coverage::Calls& calls = *result.covers->calls;
  calls.count = result.bounds.calls;
  calls.rounds = result.bounds.rounds;
  calls.are_sampled = true;
  result.covers->min_bytes = plan.call_bytes(*sizes.begin());
  result.covers->max_bytes = plan.call_bytes(*sizes.rbegin());
  findings.add(
      {.kind = Kind::assumed,
       .severity = Severity::note,
       .message =
           "no certificate holds the step from these eager calls to all others; `chunkproof check` takes it with Z3"});
}

}  // namespace chunkproof::mscclpp
