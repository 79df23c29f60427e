#include "check/data.hpp"

#include <algorithm>

#include "check/contributions.hpp"
#include "check/lost_inputs.hpp"
#include "check/races.hpp"
#include "check/stale_flags.hpp"
#include "check/undefined_reads.hpp"
#include "check/weak_ordering.hpp"

namespace chunkproof::check {

namespace {

constexpr const char* sums_behind_races = "an allowed race can change an output, so the sums are not proved";

/// A judge may look at any output, so no race may reach one.
void require_outputs_without_races(const Model& model, const RacyCells& racy) {
  const Specification every_output;
  const Model whole{model.narrator, model.layout, every_output, model.graph, model.run, model.values};
  if (!racy.empty() && !influence_of(whole, racy, {}, racy).outputs.empty())
    throw Undecided("a race may change an output, so the stages cannot be compared");
}

void check_sums(const DataCheck& context, const Model& model, const RacyCells& racy, bool is_one_of_several,
                Findings& found) {
  if (model.specification.outputs().empty()) return;
  const std::vector<CellId> unsettled =
      racy.empty() ? std::vector<CellId>() : influence_of(model, racy, {}, racy).outputs;
  if (unsettled.empty() || !context.checker.options.allowed.contains(Kind::race))
    return report_wrong_sums(model, unsettled, is_one_of_several || !racy.empty(), context.prover, found);

  // The whole question knows nothing of which post ends which wait, so its runs need not be runs of such a plan.
  if (is_one_of_several) throw Undecided(sums_behind_races);
  const auto expected = [&](CellId cell) { return *model.specification.sum_for(cell, model.layout); };
  encodings::Answer<std::vector<EventId>> other = find_other_run(model, unsettled, expected, context.checker.queries);
  if (other.status != encodings::Status::unsat) context.checker.result.reason = sums_behind_races;
  const Linearization run =
      other.model.empty() ? model.run : Linearization(std::move(other.model), model.graph.events.size());
  const analysis::Values values(model.graph, run);
  report_wrong_sums({model.narrator, model.layout, model.specification, model.graph, run, values}, {}, true,
                    context.prover, found);
}

}  // namespace

std::optional<Specification> DataCheck::run(const Model& model, const analysis::RaceScan& scan, bool is_one_of_several,
                                            Findings& found) const {
  const RacyCells racy = racy_cells(model.graph, scan);
  const bool looks_behind_races = !racy.empty() && checker.options.allowed.contains(Kind::race);
  report_races(model, scan, racy, prover, checker, found);
  report_undefined_reads(model, racy, looks_behind_races, found);

  std::optional<Specification> judged;
  if (judge) {
    require_outputs_without_races(model, racy);
    judged = judge(model, prover, found);
  } else {
    check_sums(*this, model, racy, is_one_of_several, found);
  }

  const auto is_harmless_if_sums_are_right = [&](Conflict race) { return shows_in_values(model.graph, race); };
  if (looks_behind_races && !std::ranges::all_of(scan.races, is_harmless_if_sums_are_right))
    throw Undecided("an allowed race with a caller or over packets can hang or change an output");
  if (racy.empty() || looks_behind_races) report_stale_flags(model, found);
  if (racy.empty()) report_weak_ordering(model, found);
  show_overwritten_input(model, checker.findings);
  return judged;
}

}  // namespace chunkproof::check
