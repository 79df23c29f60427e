#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings {
namespace family {
namespace {

/// For each query, in Z3's resource units, so that whether a family is decided does not depend on the machine.
constexpr unsigned effort = 20'000'000;
/// Most quantified queries need less. One that needs more is apt to be far easier with witnesses.
constexpr unsigned brief_effort = 1'000'000;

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
  const Query query{name, statement, breach, from, to};
  const Method by_witnesses{true, effort};
  std::vector<Method> methods{by_witnesses};
  if (!sites_.has_powers()) methods = {{false, brief_effort}, by_witnesses, {false, effort}};
  for (const Method& method : methods) {
    try {
      Cases cases;
      do {
        if (const std::optional<std::int64_t> level = find_in_case(method, query, cases)) return level;
      } while (cases.advance());
      return std::nullopt;
    } catch (const LeftOpen&) {
      if (!from && &method == &methods.back()) throw;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> Proof::find_in_case(Method method, const Query& query, Cases& cases) {
  const auto& [name, statement, breach, from, to] = query;
  std::string script;
  const SolverCall call{sink_ && !from ? &script : nullptr};
  Formula formula(method.by_witnesses ? Formula::Logic::powers : Formula::Logic::quantified, call, method.effort,
                  &contexts_);
  formula.comment("Unsat means, for every size in the range below, that " + statement + ".");
  Terms terms(formula, sites_, quotients_, share_, cases, method.by_witnesses);
  const std::int64_t lowest = from.value_or(least_);
  std::vector<z3::expr> facts{terms.level() >= terms.number(lowest)};
  if (!sites_.family().sizes.empty())
    facts.push_back(terms.holds(sites_.family().sizes, terms.variables_of(terms.ranks())));
  for (std::size_t part = 0; terms.ranks().size() > 1 && part < terms.ranks().size(); ++part)
    facts.push_back(terms.ranks()[part] >= sites_.family().dimensions[part].least);
  if (gap_) facts.push_back(terms.level() < terms.number(gap_->level));
  if (to) facts.push_back(terms.level() <= terms.number(*to));
  facts.push_back(breach(terms));
  // This range has a power of two, and room for several distinct exponents.
  const auto [status, value_of, why_unknown] = terms.decide(facts, std::max<std::int64_t>(64, 2 * lowest - 1));
  if (status == Status::unknown) throw LeftOpen(fmt::format("{} ({})", statement, why_unknown));
  if (status == Status::unsat) {
    if (!script.empty()) sink_(name, script);
    return std::nullopt;
  }
  if (terms.read_model) terms.read_model(value_of);
  // A solver for quantifiers may leave out of its model a value that does not matter.
  std::int64_t level = std::max(number_in(value_of(terms.level())), lowest);
  if (gap_) level = std::min(level, gap_->level - 1);
  return to ? std::min(level, *to) : level;
}

void Proof::require(const char* name, const std::string& statement, const Breach& breach) {
  std::int64_t holds_below = least_;
  std::optional<std::int64_t> broken = find_breach(name, statement, breach);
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
                             const std::set<Kind>& allowed, const ObligationSink& sink) {
  family::Proof proof(sites, least_level, sampled, sink);
  Clocks clocks;
  if (guesses.undescribed) {
    const std::string& path = sites.steps()[*guesses.undescribed].path;
    proof.give_up_at(least_level, path + " computes what it should (no guess describes its values)");
  }
  try {
    family::bound_remainders(proof, guesses);
    family::require_bounds(proof, allowed);
    family::require_matching(proof, guesses);
    family::require_lanes(proof, guesses);
    clocks = family::require_clocks(proof, guesses);
    family::require_no_race(proof, guesses, clocks);
    family::require_contributions(proof, guesses, clocks);
    if (guesses.counts_uses) family::require_single_uses(proof, guesses, clocks);
  } catch (const family::LeftOpen& error) {
    proof.give_up_at(least_level, error.what());
  }
  return {proof.gap(), clocks};
}

bool ends_below(const Sites& sites, std::int64_t level, const Size& sampled, const ObligationSink& sink) {
  try {
    return !family::Proof(sites, level, sampled, sink)
                .find_breach("sizes", "the family has no such size", [](auto& terms) { return terms.truth(true); });
  } catch (const family::LeftOpen&) {
    return false;
  }
}

}  // namespace chunkproof::encodings
