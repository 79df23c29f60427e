// No deadlock: each step has a clock that grows along program order, dependencies, messages and FIFO credits, so no
// cycle of waits can close. Z3 picks the clocks' factors to fit the waits seen so far, and is then asked for a wait
// that they miss, until there is none.
#include <algorithm>

#include "core/step_types.hpp"
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

using Clocks = std::vector<Expression>;

constexpr std::array<std::int64_t, 3> factor_limits{2, 8, 32};
constexpr int most_attempts = 150;
constexpr unsigned effort_for_factors = 20'000'000;
/// A deadlock that first occurs later than this could not be confirmed anyway.
constexpr std::int64_t largest_size_searched = 2048;
const char* const clock_claim = "a clock grows along program order, dependencies, messages and FIFO credits";

struct SymbolicWait {
  Instance earlier;
  Instance later;
  z3::expr holds;
};

/// All that a step of `site` can wait for.
std::vector<SymbolicWait> waits_of(Terms& terms, const StepSite& site) {
  const Instance step = terms.any(site);
  std::vector<SymbolicWait> waits;
  const auto add = [&](const Instance& earlier, const z3::expr& relation) {
    waits.push_back({earlier, step, terms.exists(step) && terms.exists(earlier) && relation});
  };
  for (const Instance& awaited : terms.awaited_by(step)) add(awaited, terms.truth(true));
  for (const StepSite& other_site : terms.sites().steps()) {
    if (other_site.block == site.block) {
      const Instance before = terms.in_block_of(step, other_site);
      add(before, terms.precedes(before, step));
    }
    const Instance other = terms.any(other_site);
    if (step.effects().receives && other.effects().sends) add(other, terms.meets(other, step));
    if (step.effects().sends && other.effects().receives)
      add(other, terms.meets(step, other, fifo_slots(terms.family().protocol)));
  }
  return waits;
}

StepSample sample_of(const Instance& step, const z3::model& model) {
  StepSample sample{step.site->index};
  for (const z3::expr& variable : step.variables)
    sample.variables.push_back(model.eval(variable, true).get_numeral_int64());
  return sample;
}

std::int64_t largest_constant(const Expression& expression) {
  std::int64_t largest = expression.op() == Expression::Op::constant ? std::abs(expression.number()) : 0;
  for (const Expression& operand : expression.operands()) largest = std::max(largest, largest_constant(operand));
  return largest;
}

class ClockSearch {
 public:
  ClockSearch(Proof& proof, const Guesses& guesses) : proof_(proof), guesses_(guesses) {
    for (const StepSite& site : proof.sites().steps()) {
      for (const Expression& bound : domain_expressions(site))
        constant_scale_ = std::max(constant_scale_, largest_constant(bound) + 2);
    }
  }

  /// Clocks that Z3 has proved for every size in the proof up to `to`.
  std::optional<Clocks> find(std::optional<std::int64_t> to) {
    std::size_t limit = 0;
    for (int attempt = 0; attempt < most_attempts && limit < factor_limits.size(); ++attempt) {
      std::optional<Clocks> clocks = fit(factor_limits[limit], to);
      if (!clocks) {
        ++limit;
      } else if (!learn_from_samples(*clocks) && !learn_from_z3(*clocks, to)) {
        return clocks;
      }
    }
    return std::nullopt;
  }

 private:
  std::optional<Clocks> fit(std::int64_t limit, std::optional<std::int64_t> to) {
    const SolverCall call;
    Formula formula(Formula::Logic::integers, call, effort_for_factors);
    std::vector<std::vector<z3::expr>> factors;
    for (const std::vector<Expression>& terms : guesses_.clock_terms) {
      factors.push_back(formula.integers(fmt::format("factor{}_", factors.size()), terms.size()));
      for (std::size_t term = 0; term < terms.size(); ++term) {
        const z3::expr most = formula.context().int_val(terms[term].is_constant() ? limit * constant_scale_ : limit);
        formula.require(-most <= factors.back()[term] && factors.back()[term] <= most);
      }
    }
    const auto clock = [&](const StepSample& step) {
      z3::expr sum = formula.context().int_val(0);
      for (std::size_t term = 0; term < factors[step.site].size(); ++term) {
        sum = sum + formula.context().int_val(guesses_.clock_terms[step.site][term].evaluate(step.variables)) *
                        factors[step.site][term];
      }
      return sum;
    };
    for (const WaitSample& wait : learnt_) {
      if (!to || wait.later.variables[variable_n] <= *to) formula.require(clock(wait.earlier) < clock(wait.later));
    }
    if (formula.check() != Status::sat) return std::nullopt;

    const z3::model model = formula.model();
    Clocks clocks;
    for (const std::vector<z3::expr>& of_site : factors) {
      std::vector<std::int64_t> chosen;
      chosen.reserve(of_site.size());
      for (const z3::expr& factor : of_site) chosen.push_back(model.eval(factor, true).get_numeral_int64());
      clocks.push_back(combination(guesses_.clock_terms[clocks.size()], chosen));
    }
    return clocks;
  }

  /// Learns the worst missed wait between each two sites.
  bool learn_from_samples(const Clocks& clocks) {
    std::map<std::pair<std::size_t, std::size_t>, std::pair<std::int64_t, const WaitSample*>> worst;
    for (const WaitSample& wait : guesses_.waits) {
      const std::int64_t growth = clocks[wait.later.site].evaluate(wait.later.variables) -
                                  clocks[wait.earlier.site].evaluate(wait.earlier.variables);
      if (growth > 0) continue;
      auto& known = worst[{wait.earlier.site, wait.later.site}];
      if (growth <= known.first) known = {growth, &wait};
    }
    for (const auto& entry : worst) learnt_.push_back(*entry.second.second);
    return !worst.empty();
  }

  z3::expr misses_a_wait_of(const StepSite& site, const Clocks& clocks, Terms& terms) {
    const auto clock = [&](const Instance& step) { return terms.value(clocks[step.site->index], step.variables); };
    std::vector<SymbolicWait> missed = waits_of(terms, site);
    std::vector<z3::expr> any;
    for (SymbolicWait& wait : missed) {
      wait.holds = wait.holds && clock(wait.earlier) >= clock(wait.later);
      any.push_back(wait.holds);
    }
    terms.read_model = [this, missed](const z3::model& model) {
      for (const SymbolicWait& wait : missed) {
        if (model.eval(wait.holds, true).is_true())
          learnt_.push_back({sample_of(wait.earlier, model), sample_of(wait.later, model)});
      }
    };
    return terms.formula().any_of(any);
  }

  bool learn_from_z3(const Clocks& clocks, std::optional<std::int64_t> to) {
    // A wait at a large size rules out at once all clocks that only a large constant makes fit the small ones.
    const std::int64_t large =
        to.value_or(proof_.gap() ? proof_.gap()->ranks - 1 : 8 * factor_limits.back() * constant_scale_);
    bool has_learnt = false;
    for (const StepSite& site : proof_.sites().steps()) {
      const Breach misses_a_wait = [&](Terms& terms) { return misses_a_wait_of(site, clocks, terms); };
      const std::string about_site = fmt::format("{} into {}", clock_claim, site.path);
      if (!proof_.find_breach("clock", about_site, misses_a_wait, {}, to)) continue;
      has_learnt = true;
      proof_.find_breach("clock", about_site, misses_a_wait, std::max(large, proof_.least()), to);
    }
    return has_learnt;
  }

  Proof& proof_;
  const Guesses& guesses_;
  std::int64_t constant_scale_ = 4;
  std::vector<WaitSample> learnt_;
};

}  // namespace

std::vector<Expression> require_clocks(Proof& proof, const Guesses& guesses) {
  if (proof.is_empty()) return {};
  ClockSearch search(proof, guesses);
  if (std::optional<Clocks> clocks = search.find(std::nullopt)) return *clocks;

  // The first size without clocks is where a deadlock would begin.
  Clocks best;
  std::int64_t found_below = proof.least();
  std::int64_t fails_at =
      std::max(found_below, std::min(proof.gap() ? proof.gap()->ranks : largest_size_searched, largest_size_searched));
  while (found_below < fails_at) {
    const std::int64_t next = best.empty() ? found_below : std::min((found_below + fails_at - 1) / 2, 2 * found_below);
    if (std::optional<Clocks> clocks = search.find(next)) {
      best = *clocks;
      found_below = next + 1;
    } else {
      fails_at = next;
    }
  }
  proof.give_up_at(found_below, clock_claim);
  return best;
}

}  // namespace chunkproof::encodings::family
