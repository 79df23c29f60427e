#include "check/driver.hpp"

#include <algorithm>
#include <future>

#include "analysis/counter_run.hpp"
#include "analysis/counters.hpp"
#include "check/contributions.hpp"
#include "check/data.hpp"
#include "check/weak_ordering.hpp"
#include "check/whole.hpp"
#include "core/verdict.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {

namespace {

/// The events and cells of one case, above which a check that names no engine goes on with the graph engine.
constexpr std::size_t most_work_for_smt = 100'000;

}  // namespace

Driver::Driver(const CheckOptions& asked, Extras extras)
    : Checker(asked), extras_(std::move(extras)), matchings_(queries, static_cast<bool>(extras_.judge)) {
  result.engine = options.engine.value_or(Engine::smt);
  prover_ = result.engine == Engine::smt ? make_smt_prover(queries, options.jobs) : make_graph_prover();
}

Prover& Driver::prover_for(const EventGraph& graph) {
  if (!options.engine && result.engine == Engine::smt && graph.events.size() + graph.cell_count > most_work_for_smt) {
    result.engine = Engine::graph;
    prover_ = make_graph_prover();
  }
  return *prover_;
}

analysis::RaceScan Driver::check_order(const Case& lowered, Findings& found) {
  begin("looking for wait cycles");
  check_hangs(lowered, found);
  begin("looking for races");
  return prover_for(lowered.graph).find_races(lowered.graph, lowered.run);
}

void Driver::check_data(const Case& lowered, const analysis::RaceScan& scan, Specification& specification,
                        Findings& found) {
  const Instance& instance = *lowered.instance;
  const analysis::Values values(lowered.graph, lowered.run);
  const Model model{instance.narrator(), instance.layout(), specification, lowered.graph, lowered.run, values};
  std::optional<Specification> judged = lowered.graph.matching_is_fixed() ? check_matching(model, scan, false, found)
                                                                          : check_matchings(model, scan, found);
  if (judged) specification = std::move(*judged);
}

void Driver::find_faults(const Case& lowered, Findings& found) {
  Specification specification = lowered.instance->specification();
  check_data(lowered, check_order(lowered, found), specification, found);
}

void Driver::check(const Case& lowered, Findings& found) {
  ++cases_;
  const analysis::RaceScan scan = check_order(lowered, found);
  const bool is_fixed = lowered.graph.matching_is_fixed();

  // Where the sums cannot change the certificate checker's question, it works beside them. Its answer counts only if
  // they are right.
  Specification specification = lowered.instance->specification();
  const bool works_beside = is_fixed && scan.races.empty() && !extras_.judge && options.jobs > 1 &&
                            lowered.graph.events.size() >= least_events_for_threads;
  auto certified = std::async(
      works_beside ? std::launch::async | std::launch::deferred : std::launch::deferred, [&, left = seconds_left()] {
        const TimeLimit limit(left);
        std::optional<certificate::Certificate> certificate =
            certificate_for(lowered, scan, options.allowed.contains(Kind::read_before_write));
        if (!certificate) throw Undecided("whether a poll can meet plain data depends on which post ends which wait");
        ensure(!certificate->is_for_one_matching || matchings_.has_searched(),
               "Z3 covers the matchings that a certificate leaves out");
        certificate::Proof proof = prove(lowered, specification, *certificate, is_fixed && !scan.races.empty());
        return std::pair(std::move(proof), std::move(*certificate));
      });

  check_data(lowered, scan, specification, found);
  if (has_fault(found.all(), options) || !result.reason.empty()) return;

  begin("checking the certificate");
  auto [proof, certificate] = certified.get();
  proofs_.push_back(std::move(proof));
  if (extras_.certificates != nullptr) extras_.certificates->push_back(std::move(certificate));
}

bool Driver::has_cycle(const Case& lowered) {
  return result.engine == Engine::whole ? whole_has_cycle(lowered, queries)
                                        : prover_for(lowered.graph).has_cycle(lowered);
}

void Driver::check_hangs(const Case& lowered, Findings& found) {
  ensure(!has_cycle(lowered), "a graph with a complete run has no cycle");
  const std::optional<std::vector<EventId>> beginning = matchings_.find_hang(lowered);
  if (!beginning) return;
  found.add(lowered.instance->explain_hang(lowered, *beginning));
  throw Undecided("an allowed finding leaves no run that ends, so races and sums are undecided");
}

/// Z3 looks for a matching that goes wrong. That one, or else the first run's, is then checked like a fixed one.
std::optional<Specification> Driver::check_matchings(const Model& model, const analysis::RaceScan& suspects,
                                                     Findings& found) {
  begin("trying all matchings");
  const std::optional<std::vector<EventId>> wrong = matchings_.find_wrong_data(model, suspects.races);
  const Linearization run = wrong ? analysis::run_with_counters(model.graph, model.graph.edges, *wrong) : model.run;
  ensure(run.is_complete(), "a plan in which Z3 finds no hang ends after any beginning");
  const EventGraph matched = analysis::with_matching_of(model.graph, run);
  const analysis::Values values(matched, run);
  std::optional<Specification> judged =
      check_matching({model.narrator, model.layout, model.specification, matched, run, values},
                     wrong ? prover_->find_races(matched, run) : analysis::RaceScan(), true, found);
  if (!wrong) return judged;
  ensure(std::ranges::count(found.all(), Severity::error, &Finding::severity) > 0,
         "the matching that Z3 picks goes wrong");
  throw Undecided("the search over matchings stopped at the first that goes wrong");
}

std::optional<Specification> Driver::check_matching(const Model& model, const analysis::RaceScan& scan,
                                                    bool is_one_of_several, Findings& found) {
  begin("comparing sums");
  std::optional<Specification> judged =
      DataCheck{*this, *prover_, extras_.judge}.run(model, scan, is_one_of_several, found);
  if (result.engine != Engine::whole) return judged;
  const Model held{model.narrator, model.layout, judged ? *judged : model.specification,
                   model.graph,    model.run,    model.values};
  ensure(whole_can_go_wrong(held, queries) == (!scan.races.empty() || !has_specified_outputs(held, *prover_)),
         "the whole question and the analyses agree on whether a run goes wrong");
  return judged;
}

// A race is waived only where the analyses know of one, since Z3 has then looked at the runs behind it.
certificate::Proof Driver::prove(const Case& lowered, const Specification& specification,
                                 const certificate::Certificate& certificate, bool has_races) const {
  std::set<Kind> waivable = options.allowed;
  if (!has_races) waivable.erase(Kind::race);
  try {
    return certificate::Proof::of(*lowered.instance->replay(), specification, certificate, waivable);
  } catch (const certificate::Rejection& rejection) {
    throw InternalError(fmt::format("the certificate checker rejects what the engine has found: {}", rejection.what()));
  }
}

void Driver::require_specification(const Goal& goal, const std::string& what_the_file_says) {
  if (goal.collective || goal.mapping != nullptr || options.safety_only || extras_.judge) return;
  const bool is_safe = std::ranges::none_of(
      findings.all(), [](const Finding& finding) { return finding.counterexample && !is_hazard(finding.kind); });
  result.lacks_specification = is_safe && result.reason.empty();
  if (!result.reason.empty()) return;
  throw Undecided(
      fmt::format("{}{} does not say what the outputs must hold; pass --collective NAME or --spec FILE, or "
                  "--collective none for safety alone",
                  is_safe ? "no hang, race or undefined read, but " : "", what_the_file_says));
}

bool Driver::has_right_data(const Case& lowered, bool by_edges_alone) {
  const Instance& instance = *lowered.instance;
  const Specification specification = instance.specification();
  const analysis::Values values(lowered.graph, lowered.run);
  const Model model{instance.narrator(), instance.layout(), specification, lowered.graph, lowered.run, values};
  analysis::RaceScan scan = prover_for(lowered.graph).find_races(lowered.graph, lowered.run);
  if (by_edges_alone || lowered.graph.matching_is_fixed() ? !scan.races.empty()
                                                          : matchings_.find_wrong_data(model, scan.races).has_value())
    return false;
  const auto is_undefined_read = [&](EventId event) { return model.is_undefined_read(event); };
  if (!options.allowed.contains(Kind::read_before_write) && std::ranges::any_of(lowered.run.order(), is_undefined_read))
    return false;
  if (extras_.judge ? !has_outputs_of_first(model) : !has_specified_outputs(model, *prover_)) return false;

  const std::optional<certificate::Certificate> certificate = certificate_for(lowered, std::move(scan), false);
  if (certificate) prove(lowered, extras_.judge ? Specification() : specification, *certificate, false);
  return certificate.has_value();
}

bool Driver::has_outputs_of_first(const Model& model) {
  std::vector<std::vector<std::pair<Location, std::uint64_t>>> outputs;
  for (const Location& output : model.judged_outputs()) {
    const analysis::ValueId value = model.values.final_value(model.layout.cell(output.rank, output.chunk));
    outputs.emplace_back();
    for (const Term& term : model.values.flatten(value))
      outputs.back().emplace_back(model.layout.location(term.source), term.times);
  }
  if (!first_outputs_) first_outputs_ = outputs;
  return outputs == *first_outputs_;
}

bool Driver::has_unordered_conflicts(const Case& lowered) {
  return !prover_for(lowered.graph).find_races(lowered.graph, lowered.run).races.empty();
}

bool Driver::has_weak_ordering(const Case& lowered) {
  if (!has_unfenced_waits(lowered.graph)) return false;
  std::vector<Conflict> suspects = unpublished_writes(lowered.graph, lowered.run);
  std::erase_if(suspects, [&](const Conflict& suspect) {
    return lowered.graph.call(suspect.earlier) != lowered.graph.call(suspect.later);
  });
  if (suspects.empty() || lowered.graph.matching_is_fixed()) return !suspects.empty();
  // Shared counters publish a write if, with fenced waits alone, no matching lets it meet the access.
  return matchings_.can_meet(without_unfenced_waits(lowered.graph), lowered.run, suspects);
}

bool Driver::can_hang(const Case& lowered) {
  return has_cycle(lowered) || matchings_.find_hang(lowered);
}

Result Driver::conclude() && {
  if (matchings_.has_searched() && result.engine == Engine::graph) result.engine = Engine::smt;
  result.asked_z3 = !queries.is_empty();
  conclude_from(proofs_, result, std::move(findings), options);
  ensure(result.verdict != Verdict::proved || proofs_.size() == cases_,
         "the certificate checker has a proof for each case");
  return std::move(result);
}

}  // namespace chunkproof::check
