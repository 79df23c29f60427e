#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings {
namespace family {
namespace {

/// In Z3's resource units, so that whether a family is decided does not depend on the machine.
constexpr unsigned effort = 20'000'000;

std::int64_t share_at(const Family& family, const Size& size) {
  const std::int64_t chunks = family.chunks.evaluate(size.variables());
  return has_root(family.collective) ? chunks : chunks / size.ranks();
}

}  // namespace

Proof::Proof(const Sites& sites, std::int64_t least, const Size& sampled, const ObligationSink& sink)
    : sites_(sites), least_(least), sink_(sink), share_(share_at(sites.family(), sampled)) {}

std::optional<std::int64_t> Proof::find_breach(const char* name, const std::string& statement, const Breach& breach,
                                               std::optional<std::int64_t> from, std::optional<std::int64_t> to) {
  if (is_empty()) return std::nullopt;
  std::string script;
  const SolverCall call{sink_ && !from ? &script : nullptr};
  Formula formula(Formula::Logic::quantified, call, effort);
  formula.comment("Unsat means, for every size in the range below, that " + statement + ".");
  Terms terms(formula, sites_, quotients_, share_);
  formula.require(terms.level() >= terms.number(from.value_or(least_)));
  if (!sites_.family().sizes.empty())
    formula.require(terms.holds(sites_.family().sizes, terms.variables_of(terms.ranks())));
  for (std::size_t part = 0; terms.ranks().size() > 1 && part < terms.ranks().size(); ++part)
    formula.require(terms.ranks()[part] >= sites_.family().dimensions[part].least);
  if (gap_) formula.require(terms.level() < terms.number(gap_->level));
  if (to) formula.require(terms.level() <= terms.number(*to));
  formula.require(breach(terms));
  const Status status = formula.check();
  if (status == Status::unknown) throw TooHard(statement + " (too hard for Z3)");
  if (status == Status::unsat) {
    if (!script.empty()) sink_(name, script);
    return std::nullopt;
  }
  const z3::model model = formula.model();
  if (terms.read_model) terms.read_model(model);
  // A solver for quantifiers may leave out of its model a value that does not matter.
  std::int64_t level = std::max(model.eval(terms.level(), true).get_numeral_int64(), from.value_or(least_));
  if (gap_) level = std::min(level, gap_->level - 1);
  return to ? std::min(level, *to) : level;
}

void Proof::require(const char* name, const std::string& statement, const Breach& breach) {
  std::int64_t holds_below = least_;
  std::optional<std::int64_t> broken = find_breach(name, statement, breach, {}, {});
  // Ends only with an unsat for all sizes below the gap, so a misread model can cost precision and nothing else.
  while (broken && holds_below < *broken) {
    const std::int64_t middle = std::min(holds_below + (*broken - 1 - holds_below) / 2, 2 * holds_below);
    if (const std::optional<std::int64_t> smaller = find_breach(name, statement, breach, {}, middle)) {
      broken = smaller;
    } else {
      holds_below = middle + 1;
    }
  }
  if (broken) give_up_at(holds_below, statement);
}

void Proof::give_up_at(std::int64_t level, const std::string& statement) {
  if (!gap_ || level < gap_->level) gap_ = Gap{level, statement};
}

}  // namespace family

Induction prove_by_induction(const Sites& sites, const Guesses& guesses, std::int64_t least_level, const Size& sampled,
                             const ObligationSink& sink) {
  family::Proof proof(sites, least_level, sampled, sink);
  Clocks clocks;
  try {
    family::bound_remainders(proof, guesses);
    family::require_bounds(proof);
    family::require_matching(proof, guesses);
    clocks = family::require_clocks(proof, guesses);
    family::require_no_race(proof, guesses, clocks);
    family::require_contributions(proof, guesses, clocks);
    if (guesses.counts_uses) family::require_single_uses(proof, guesses, clocks);
  } catch (const family::TooHard& error) {
    proof.give_up_at(least_level, error.what());
  }
  return {proof.gap(), clocks};
}

}  // namespace chunkproof::encodings
