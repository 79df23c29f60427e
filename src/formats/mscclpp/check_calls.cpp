#include "formats/mscclpp/check_calls.hpp"

#include <algorithm>

#include "analysis/counters.hpp"
#include "analysis/slices.hpp"
#include "check/races.hpp"
#include "check/stale_flags.hpp"
#include "check/weak_ordering.hpp"
#include "formats/mscclpp/addresses.hpp"
#include "formats/mscclpp/calls.hpp"
#include "formats/mscclpp/hangs.hpp"

namespace chunkproof {
namespace {

class CallsChecker {
 public:
  CallsChecker(const Plan& plan, const PlanTask& task, Inquiry& inquiry, MatchingSearch& search)
      : plan_(plan), task_(task), inquiry_(inquiry), search_(search) {}

  std::vector<Finding> check(const CallSizes& sizes) {
    Findings found;
    try {
      inquiry_.begin("building the event graph");
      const PlanCalls calls(plan_, task_, sizes, inquiry_.deadline, found);
      reference::confirm_addresses(plan_, calls.execution());
      const auto splits_words = [](const AddressFault& fault) { return !fault.overrun; };
      if (std::ranges::any_of(calls.execution().faults, splits_words))
        throw Undecided("split words move the wrong bytes, so hangs, races and sums were not checked");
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
    if (scan.races.empty()) {
      report_stale_flags(model, found);
      warn_of_weak_ordering(model, inquiry_.deadline, found);
    }
    const auto is_harmless_if_sums_are_right = [&](Conflict race) { return shows_in_values(model.graph, race); };
    if (inquiry_.options.allowed.contains(Kind::race) &&
        !std::ranges::all_of(scan.races, is_harmless_if_sums_are_right)) {
      throw Undecided("an allowed race with a caller or over packets can hang or change an output");
    }
  }

  const Plan& plan_;
  const PlanTask& task_;
  Inquiry& inquiry_;
  MatchingSearch& search_;
};

}  // namespace

std::vector<Finding> check_calls(const Plan& plan, const PlanTask& task, const CallSizes& sizes, Inquiry& inquiry,
                                 MatchingSearch& matchings) {
  return CallsChecker(plan, task, inquiry, matchings).check(sizes);
}

}  // namespace chunkproof
