#include "formats/mscclpp/range.hpp"

#include <algorithm>
#include <set>

#include "core/verdict.hpp"
#include "formats/mscclpp/callers.hpp"
#include "formats/mscclpp/every_caller/argument.hpp"
#include "formats/mscclpp/instance.hpp"
#include "formats/mscclpp/limits.hpp"
#include "formats/mscclpp/quirks.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Where the argument does not go through, so many operations are unrolled in all for further samples.
constexpr std::int64_t most_turns_in_samples = 300'000;

/// Calls of one size need only be unrolled once. Three check it independently, where that is cheap.
constexpr std::int64_t most_turns_in_three_calls = 1'000;
/// So many chunks in an operation's operands weigh as much as another operation.
constexpr std::int64_t chunks_per_turn = 4;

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
                           .calls = Coverage::Calls{.has_pipelines = has_pipelines,
                                                    .have_one_size = options.assumes_same_size,
                                                    .divide_evenly = options.assumes_even_sizes}};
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

void count_as_unrolled(const Plan& plan, const CallSizes& calls, Bounds& bounds) {
  bounds.calls = std::max(bounds.calls.value_or(0), static_cast<std::int32_t>(calls.size()));
  bounds.rounds = std::max(bounds.rounds, most_rounds(plan, std::ranges::max(calls)));
}

void narrow_to_unrolled(Result& result) {
  Coverage::Calls& calls = *result.covers->calls;
  calls.count = result.bounds.calls;
  calls.rounds = result.bounds.rounds;
  calls.are_sampled = true;
}

class RangeChecker {
 public:
  RangeChecker(const Plan& plan, const PlanTask& task, Checker& checker)
      : plan_(plan), task_(task), sizes_(task.sizes), checker_(checker) {
    for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) {
      std::int64_t chunks = 0;
      for (const PlanOperand& operand : op.sources) chunks += operand.size;
      for (const PlanOperand& operand : op.destinations) chunks += operand.size;
      turns_in_round_ += 1 + chunks / chunks_per_turn;
    });
  }

  void check() {
    if (shows_fault(same_calls(sizes_.first))) {
      if (most_rounds(plan_, sizes_.most) > most_rounds(plan_, sizes_.first))
        leave_open("larger calls were not checked");
      return;
    }
    if (!checker_.result.reason.empty()) return;
    std::optional<std::string> reason;
    std::int64_t rounds = 0;
    bool is_refuted = false;
    argue_for_every_caller(plan_, task_, checker_, [&](const Doubt& doubt) {
      reason = reason.value_or(doubt.reason);
      rounds = std::max(rounds, doubt.rounds);
      return is_refuted = !doubt.calls.empty() && shows_fault(doubt.calls);
    });
    if (is_refuted || !reason) return;
    if (fails_with_more_rounds(rounds)) return leave_open("larger calls were not checked");
    if (!fails_in_samples()) state_samples(*reason);
  }

 private:
  /// At most.
  std::int64_t turns_at(std::int64_t chunk_bytes) const {
    return turns_in_round_ * std::max<std::int64_t>(1, most_rounds(plan_, chunk_bytes).value_or(1));
  }
  CallSizes same_calls(std::int64_t chunk_bytes) const {
    CallSizes calls(turns_at(chunk_bytes) > most_turns_in_three_calls ? 1 : calls_checked, chunk_bytes);
    return calls;
  }
  std::string call_text(std::int64_t chunk_bytes) const { return byte_size_text(plan_.call_bytes(chunk_bytes)); }

  void leave_open(const char* what) {
    if (checker_.result.reason.empty()) checker_.result.reason = what;
  }

  std::vector<Finding> findings_in(const CallSizes& calls) {
    if (!tried_.insert(calls).second) return {};
    count_as_unrolled(plan_, calls, checker_.result.bounds);
    Findings found;
    if (const std::optional<std::string> reason = attempt([&] { check_calls(calls, found); })) {
      // What was found before that still counts.
      if (found.all().empty()) throw Undecided(*reason);
      checker_.result.reason = *reason;
    }
    return std::move(found).take();
  }

  void check_calls(const CallSizes& calls, Findings& found) {
    checker_.begin("building the event graph");
    const PlanInstance instance(plan_, task_, calls);
    if (const std::optional<Case> lowered = instance.lower(found)) return checker_.check(*lowered, found);
    const auto splits_words = [](const AddressFault& fault) { return !fault.overrun; };
    throw Undecided(std::ranges::any_of(instance.execution().faults, splits_words)
                        ? "split words move the wrong bytes, so hangs, races and sums were not checked"
                        : "an allowed finding leaves no run that ends, so races and sums are undecided");
  }

  /// Other sizes repeat the warnings of the first.
  void keep(std::vector<Finding> found) {
    std::erase_if(found, [&](const Finding& finding) {
      return !is_fault(finding, checker_.options) && kinds_kept_.contains(finding.kind);
    });
    for (Finding& finding : found) {
      kinds_kept_.insert(finding.kind);
      checker_.findings.add(std::move(finding));
    }
  }

  bool shows_fault(const CallSizes& calls) {
    std::vector<Finding> found = findings_in(calls);
    const bool have_one_size = std::ranges::count(calls, calls.front()) == std::ssize(calls);
    for (Finding& finding : found) {
      if (!is_fault(finding, checker_.options) || (have_one_size && calls.front() == sizes_.first)) continue;
      if (have_one_size) {
        finding.from_bytes = plan_.call_bytes(calls.front());
        finding.message += ", in calls of " + call_text(calls.front());
        continue;
      }
      finding.message += fmt::format(", in calls of {} one after another",
                                     listed({call_text(calls[0]), call_text(calls[1]), call_text(calls[2])}));
      finding.details.emplace_back(
          "scratch chunks move with the size of the call; if your callers keep to one size, "
          "check with --assume same-size");
    }
    const bool is_bad = has_fault(found, checker_.options);
    keep(std::move(found));
    return is_bad;
  }

  bool fails_with_more_rounds(std::int64_t rounds) {
    std::int64_t good = sizes_.first;
    for (const std::int64_t size : telling_sizes(plan_, sizes_, rounds)) {
      if (!is_promised(size)) continue;
      std::vector<Finding> found = findings_in(same_calls(size));
      const bool is_bad = has_fault(found, checker_.options);
      if (is_bad) narrow_down(good, size, found);
      keep(std::move(found));
      if (is_bad) return true;
      good = size;
    }
    return false;
  }

  /// Bisects by whole rounds, and then tries the smallest size that begins the failing round.
  void narrow_down(std::int64_t good, std::int64_t bad, std::vector<Finding>& found) {
    const auto try_size = [&](std::int64_t size) {
      std::vector<Finding> there = findings_in(same_calls(size));
      if (!has_fault(there, checker_.options)) return static_cast<void>(good = size);
      bad = size;
      found = std::move(there);
    };
    const std::optional<std::string> reason = attempt([&] {
      while (good / sizes_.step < (bad - 1) / sizes_.step)
        try_size((good / sizes_.step + 1 + (bad - 1) / sizes_.step) / 2 * sizes_.step);
      if (good + sizes_.grain < bad && is_promised(good + sizes_.grain)) try_size(good + sizes_.grain);
    });
    if (reason) checker_.result.reason = "smaller calls may fail too: " + *reason;
    for (Finding& finding : found) {
      if (!is_fault(finding, checker_.options)) continue;
      finding.from_bytes = plan_.call_bytes(bad);
      finding.message += fmt::format(", from calls of {} on", call_text(bad));
    }
  }

  bool is_promised(std::int64_t size) const {
    return size >= sizes_.least && size <= sizes_.most &&
           (!checker_.options.assumes_even_sizes || divides_evenly(plan_, size).holds());
  }

  /// Uneven sizes, partial rounds and mixed sizes, the smallest first.
  std::vector<CallSizes> samples() const {
    std::set<std::int64_t> sizes;
    for (std::int64_t units = 0; units < 12; ++units) sizes.insert(sizes_.least + units * plan_.alignment);
    for (const std::int64_t size : telling_sizes(plan_, sizes_))
      sizes.insert(
          {size - plan_.alignment, size + plan_.alignment, size + sizes_.step / sizes_.grain / 2 * sizes_.grain});
    std::vector<CallSizes> samples;
    for (const std::int64_t size : sizes) {
      if (is_promised(size)) samples.push_back(same_calls(size));
    }
    for (std::int64_t factor = 4; factor > 1 && !checker_.options.assumes_same_size; --factor) {
      const std::int64_t small = sizes_.first;
      const std::int64_t large = factor * small;
      if (is_promised(large))
        samples.insert(samples.begin(), {{small, large, small}, {large, small, small}, {small, small, large}});
    }
    return samples;
  }

  bool fails_in_samples() {
    std::int64_t turns = 0;
    return std::ranges::any_of(samples(), [&](const CallSizes& calls) {
      for (const std::int64_t size : calls) turns += turns_at(size);
      // A search over matchings can take a hundred times as long.
      return turns * (checker_.has_searched_matchings() ? 100 : 1) <= most_turns_in_samples && shows_fault(calls);
    });
  }

  void state_samples(const std::string& reason) {
    narrow_to_unrolled(checker_.result);
    checker_.findings.add(
        {.kind = Kind::assumed,
         .severity = Severity::note,
         .message = fmt::format("there is no proof for all callers, since {}; {} of calls had no fault", reason,
                                counted(tried_.size(), "sequence"))});
  }

  const Plan& plan_;
  const PlanTask& task_;
  const PlanSizes& sizes_;
  Checker& checker_;
  std::int64_t turns_in_round_ = 0;
  std::set<CallSizes> tried_;
  std::set<Kind> kinds_kept_;
};

}  // namespace

void check_range(const Plan& plan, const PlanTask& task, Checker& checker) {
  state_range(plan, task, checker.options, checker.result, checker.findings);
  RangeChecker(plan, task, checker).check();
  // They qualify a proof, and would only crowd a fault.
  if (!has_fault(checker.findings.all(), checker.options)) warn_of_caller_contracts(plan, task, checker.findings);
  mention_quirks(plan, checker.findings);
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
  narrow_to_unrolled(result);
  result.covers->min_bytes = plan.call_bytes(*sizes.begin());
  result.covers->max_bytes = plan.call_bytes(*sizes.rbegin());
  findings.add(
      {.kind = Kind::assumed,
       .severity = Severity::note,
       .message = "no certificate holds the step from these calls to all others; `chunkproof check` takes it with Z3"});
  warn_of_caller_contracts(plan, task, findings);
}

}  // namespace chunkproof::mscclpp
