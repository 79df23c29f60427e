#include "formats/mscclpp/range_search.hpp"

#include <algorithm>
#include <optional>

#include "core/verdict.hpp"
#include "formats/mscclpp/every_caller/argument.hpp"
#include "formats/mscclpp/instance.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Where the argument does not go through, so many operations are unrolled in all for further samples.
constexpr std::int64_t most_turns_in_samples = 300'000;

/// Calls of one size need only be unrolled once. Three check it independently, where that is cheap.
constexpr std::int64_t most_turns_in_three_calls = 1'000;
/// So many chunks in an operation's operands weigh as much as another operation.
constexpr std::int64_t chunks_per_turn = 4;

}  // namespace

void count_as_unrolled(const Plan& plan, const CallSizes& calls, Bounds& bounds) {
  bounds.calls = std::max(bounds.calls.value_or(0), static_cast<std::int32_t>(calls.size()));
  bounds.rounds = std::max(bounds.rounds, most_rounds(plan, std::ranges::max(calls)));
}

RangeSearch::RangeSearch(const Plan& plan, const PlanTask& task, Checker& checker, Findings& findings)
    : plan_(plan), task_(task), sizes_(task.sizes), checker_(checker), findings_(findings) {
  for_each_op(plan, [&](StepRef /*ref*/, const PlanOp& op) {
    std::int64_t chunks = 0;
    for (const PlanOperand& operand : op.sources) chunks += operand.size;
    for (const PlanOperand& operand : op.destinations) chunks += operand.size;
    turns_in_round_ += 1 + chunks / chunks_per_turn;
  });
}

bool RangeSearch::fails_at_first_size() {
  if (!fails_at(sizes_.first)) return false;
  if (most_rounds(plan_, sizes_.most) > most_rounds(plan_, sizes_.first)) leave_open("larger calls were not checked");
  return true;
}

bool RangeSearch::fails_at_other_sizes() {
  std::optional<std::string> reason;
  std::int64_t rounds = 0;
  bool is_refuted = false;
  argue_for_every_caller(plan_, task_, checker_, [&](const Doubt& doubt) {
    reason = reason.value_or(doubt.reason);
    rounds = std::max(rounds, doubt.rounds);
    is_refuted = !doubt.calls.empty() && shows_fault(doubt.calls);
    return is_refuted;
  });
  if (is_refuted || !reason) return is_refuted;
  if (fails_with_more_rounds(rounds)) {
    leave_open("larger calls were not checked");
    return true;
  }
  if (fails_in_samples()) return true;
  leave_open(fmt::format("there is no proof for all callers, since {}; {} of calls at sampled sizes had no fault",
                         *reason, counted(tried_.size(), "sequence")));
  return false;
}

bool RangeSearch::is_covered(std::int64_t chunk_bytes) const {
  return chunk_bytes >= sizes_.least && chunk_bytes <= sizes_.most &&
         (!checker_.options.assumes(Promise::even_sizes) || divides_evenly(plan_, chunk_bytes).holds());
}

std::int64_t RangeSearch::turns_at(std::int64_t chunk_bytes) const {
  return turns_in_round_ * std::max<std::int64_t>(1, most_rounds(plan_, chunk_bytes).value_or(1));
}

CallSizes RangeSearch::same_calls(std::int64_t chunk_bytes) const {
  std::size_t count = turns_at(chunk_bytes) > most_turns_in_three_calls ? 1 : calls_checked;
  // The first replay of a graph leaves the packets that the second finds.
  if (task_.launching.is_replayed) count = 2;
  CallSizes calls(count, chunk_bytes);
  return calls;
}

std::string RangeSearch::call_text(std::int64_t chunk_bytes) const {
  return byte_size_text(plan_.call_bytes(chunk_bytes));
}

void RangeSearch::leave_open(std::string what) {
  if (checker_.result.reason.empty()) checker_.result.reason = std::move(what);
}

std::vector<Finding> RangeSearch::findings_in(const CallSizes& calls) {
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

void RangeSearch::check_calls(const CallSizes& calls, Findings& found) {
  checker_.begin("building the event graph");
  const PlanInstance instance(plan_, task_, calls, task_.launching);
  if (const std::optional<Case> lowered = instance.lower(found)) {
    // A fault of replays is a hazard, which --allow lets pass with no proof of them.
    return task_.launching.is_replayed ? checker_.find_faults(*lowered, found) : checker_.check(*lowered, found);
  }
  const auto splits_words = [](const AddressFault& fault) { return !fault.overrun; };
  throw Undecided(std::ranges::any_of(instance.execution().faults, splits_words)
                      ? "split words move the wrong bytes, so hangs, races and sums were not checked"
                      : "an allowed finding leaves no run that ends, so races and sums are undecided");
}

/// Other sizes repeat the warnings of the first.
void RangeSearch::keep(std::vector<Finding> found) {
  std::erase_if(found, [&](const Finding& finding) {
    return !is_fault(finding, checker_.options) &&
           std::ranges::count(findings_.all(), finding.kind, &Finding::kind) > 0;
  });
  for (Finding& finding : found) findings_.add(std::move(finding));
}

void RangeSearch::name_sizes(Finding& fault, const CallSizes& calls) const {
  const std::int64_t size = calls.front();
  if (std::ranges::count(calls, size) < std::ssize(calls)) {
    fault.message += fmt::format(", in calls of {} one after another",
                                 listed({call_text(calls[0]), call_text(calls[1]), call_text(calls[2])}));
    fault.details.emplace_back("scratch chunks move with the size of the call");
    if (!fault.way_out) fault.way_out = Promise::same_size;
  } else if (size != sizes_.first) {
    fault.from_bytes = plan_.call_bytes(size);
    fault.message += ", in calls of " + call_text(size);
    const bool needs_uneven_size = !divides_evenly(plan_, size).holds() && divides_evenly(plan_, sizes_.first).holds();
    if (!fault.way_out && needs_uneven_size) fault.way_out = Promise::even_sizes;
  }
}

bool RangeSearch::shows_fault(const CallSizes& calls) {
  std::vector<Finding> found = findings_in(calls);
  for (Finding& finding : found) {
    if (is_fault(finding, checker_.options)) name_sizes(finding, calls);
  }
  const bool is_bad = has_fault(found, checker_.options);
  keep(std::move(found));
  return is_bad;
}

bool RangeSearch::fails_with_more_rounds(std::int64_t rounds) {
  std::int64_t good = sizes_.first;
  for (const std::int64_t size : telling_sizes(plan_, sizes_, rounds)) {
    if (!is_covered(size)) continue;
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
void RangeSearch::narrow_down(std::int64_t good, std::int64_t bad, std::vector<Finding>& found) {
  const auto try_size = [&](std::int64_t size) {
    std::vector<Finding> there = findings_in(same_calls(size));
    if (!has_fault(there, checker_.options)) return static_cast<void>(good = size);
    bad = size;
    found = std::move(there);
  };
  const std::optional<std::string> reason = attempt([&] {
    while (good / sizes_.step < (bad - 1) / sizes_.step)
      try_size((good / sizes_.step + 1 + (bad - 1) / sizes_.step) / 2 * sizes_.step);
    if (good + sizes_.grain < bad && is_covered(good + sizes_.grain)) try_size(good + sizes_.grain);
  });
  if (reason) checker_.result.reason = "smaller calls may fail too: " + *reason;
  for (Finding& finding : found) {
    if (!is_fault(finding, checker_.options)) continue;
    finding.from_bytes = plan_.call_bytes(bad);
    finding.message += fmt::format(", from calls of {} on", call_text(bad));
  }
}

/// Uneven sizes, partial rounds and mixed sizes, the smallest first.
std::vector<CallSizes> RangeSearch::samples() const {
  std::set<std::int64_t> sizes;
  for (std::int64_t units = 0; units < 12; ++units) sizes.insert(sizes_.least + units * plan_.alignment);
  for (const std::int64_t size : telling_sizes(plan_, sizes_))
    sizes.insert(
        {size - plan_.alignment, size + plan_.alignment, size + sizes_.step / sizes_.grain / 2 * sizes_.grain});
  std::vector<CallSizes> samples;
  for (const std::int64_t size : sizes) {
    if (is_covered(size)) samples.push_back(same_calls(size));
  }
  for (std::int64_t factor = 4; factor > 1 && !checker_.options.assumes(Promise::same_size); --factor) {
    const std::int64_t small = sizes_.first;
    const std::int64_t large = factor * small;
    if (is_covered(large))
      samples.insert(samples.begin(), {{small, large, small}, {large, small, small}, {small, small, large}});
  }
  return samples;
}

bool RangeSearch::fails_in_samples() {
  std::int64_t turns = 0;
  return std::ranges::any_of(samples(), [&](const CallSizes& calls) {
    for (const std::int64_t size : calls) turns += turns_at(size);
    // A search over matchings can take a hundred times as long.
    return turns * (checker_.has_searched_matchings() ? 100 : 1) <= most_turns_in_samples && shows_fault(calls);
  });
}

}  // namespace chunkproof::mscclpp
