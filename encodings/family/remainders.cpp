// `x % n` is not linear, but where x / n takes only a few values it is a case split. Each split is widened until Z3
// proves that it covers every x that the family can evaluate there.

#include <algorithm>

#include "encodings/family/obligations.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings::family {
namespace {

/// Each case is a branch in every query, and an x that needs more most likely grows faster than n.
constexpr std::int64_t most_cases = 32;

/// When an expression is evaluated: inside these levels of a site and, for a guard, inside its own entry's loop.
struct Scope {
  const Site* site = nullptr;
  std::size_t levels = 0;
  bool in_next_loop = false;
};

z3::expr is_reached(Terms& terms, const Scope& scope, const Variables& variables) {
  const std::span<const Level> outer = std::span(scope.site->levels).first(scope.levels);
  z3::expr reached = terms.exists(outer, variables);
  if (!scope.in_next_loop) return reached;
  const auto loops = std::ranges::count_if(outer, [](const Level& level) { return level.loop != nullptr; });
  return reached && terms.in_loop(*scope.site->levels[scope.levels].loop, variables,
                                  scope.site->first_loop + static_cast<std::size_t>(loops));
}

void bound_remainder(Proof& proof, const Expression& remainder, const Scope& scope) {
  const std::string statement = fmt::format("{} at {} wraps around a bounded number of times",
                                            remainder.text(scope.site->variables), scope.site->path);
  Quotients& cases = proof.quotients()[remainder.identity()];
  while (cases.most - cases.least < most_cases) {
    const Breach leaves_cases = [&](Terms& terms) {
      const Variables variables = terms.variables(*scope.site, terms.variables_of(terms.fresh_rank("r")));
      const z3::expr& n = variables[static_cast<std::size_t>(remainder.number())];
      const z3::expr dividend = terms.value(remainder.operands().front(), variables);
      const z3::expr is_below = dividend < terms.number(cases.least) * n;
      terms.read_model = [&cases, is_below](const Valuation& value_of) {
        if (value_of(is_below).is_true()) {
          --cases.least;
        } else {
          ++cases.most;
        }
      };
      return is_reached(terms, scope, variables) && (is_below || dividend >= terms.number(cases.most + 1) * n);
    };
    if (!proof.find_breach("remainder", statement, leaves_cases)) return;
  }
  proof.give_up_at(proof.least(), statement);
}

void bound(Proof& proof, const std::vector<Expression>& expressions, const Scope& scope) {
  std::set<const void*> bounded;
  for (const Expression& part : nonlinear_parts(expressions)) {
    if (part.op() == Expression::Op::modulo && bounded.insert(part.identity()).second)
      bound_remainder(proof, part, scope);
  }
}

void bound_in_site(Proof& proof, const Site& site, std::size_t first_level, const std::vector<Expression>& content) {
  for (std::size_t depth = first_level; depth < site.levels.size(); ++depth) {
    const Level& level = site.levels[depth];
    if (level.loop != nullptr) bound(proof, {level.loop->from, level.loop->to}, {&site, depth});
    bound(proof, sides_of(*level.guard), {&site, depth, level.loop != nullptr});
  }
  bound(proof, content, {&site, site.levels.size()});
}

std::vector<Expression> expressions_of(const ValueGuess& cases) {
  std::vector<Expression> all;
  for (const ArcGuess& arc : cases) {
    for (const auto& more : {arc.chunk, arc.start, arc.extents, sides_of(arc.when)}) all = concatenated(all, more);
  }
  return all;
}

std::vector<Expression> expressions_of(const StepSite& site, const Guesses& guesses) {
  std::vector<Expression> all = concatenated(guesses.clock_terms[site.index], site.step->expressions());
  const auto& [first, second] = guesses.leaves[site.index];
  for (const ValueGuess* cases : {&guesses.results[site.index], &first, &second})
    all = concatenated(all, expressions_of(*cases));
  return all;
}

}  // namespace

void bound_remainders(Proof& proof, const Guesses& guesses) {
  const Family& family = proof.sites().family();
  bound_in_site(proof, proof.sites().top(), 0,
                concatenated(expressions_of(guesses.seats), {family.root, family.chunks, family.scratch}));
  for (const BlockSite& site : proof.sites().blocks()) {
    bound_in_site(proof, site, 0, site.block->expressions());
  }
  for (const StepSite& site : proof.sites().steps()) {
    bound_in_site(proof, site, proof.sites().block_of(site).levels.size(), expressions_of(site, guesses));
  }
}

}  // namespace chunkproof::encodings::family
