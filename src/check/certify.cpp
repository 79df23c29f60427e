#include "check/certify.hpp"

#include <algorithm>

#include "analysis/counters.hpp"
#include "analysis/exposed_polls.hpp"
#include "core/verdict.hpp"

namespace chunkproof::check {

std::optional<certificate::Certificate> certificate_for(const Case& lowered, analysis::RaceScan scan,
                                                        bool waives_exposed_polls) {
  const EventGraph& graph = lowered.graph;
  certificate::Certificate certificate{lowered.instance->setting(), lowered.run_with_holds().order(),
                                       std::move(scan.chains)};
  certificate.is_for_one_matching =
      !graph.matching_is_fixed() &&
      (!scan.races.empty() || std::ranges::any_of(graph.counters, &Counter::can_decide_hangs));
  if (certificate.is_for_one_matching) {
    certificate.chains = analysis::scan_for_races(analysis::with_matching_of(graph, lowered.run), lowered.run).chains;
  } else {
    certificate.chains.append(lowered.counter_chains);
  }
  if (!analysis::exposed_polls(graph, lowered.run, certificate.chains).empty() && !waives_exposed_polls)
    return std::nullopt;
  return certificate;
}

void conclude_from(std::span<const certificate::Proof> proofs, Result& result, Findings findings,
                   const CheckOptions& options) {
  conclude(result, std::move(findings), options);
  if (result.verdict != Verdict::completed) {
    result.assumptions.clear();
    result.bounds = {};
    result.covers.reset();
    result.needs.reset();
    return;
  }
  const auto has_proof = [&](Placement placement) {
    return std::ranges::any_of(proofs,
                               [&](const certificate::Proof& proof) { return proof.setting().placement == placement; });
  };
  ensure(!proofs.empty() && std::ranges::all_of(result.subject->placements, has_proof),
         "the certificate checker has a proof for each placement");
  const bool is_for_some_calls = result.covers->calls && result.covers->calls->are_sampled;
  if (!is_for_some_calls) result.verdict = Verdict::proved;
}

}  // namespace chunkproof::check
