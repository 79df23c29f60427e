#include "encodings/family/clock_fitting.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/lists.hpp"

namespace chunkproof::encodings::family {
namespace {

/// A clock needs about one part for each nested loop, and each part lengthens every comparison of times.
constexpr int most_parts = 6;
/// Each candidate teaches Z3 the waits that it misses. This bounds the work where no factors fit.
constexpr int most_candidates = 60;
/// In Z3's resource units. It is low, since a failure here only leads on to the next bound on the factors.
constexpr unsigned effort_for_factors = 300'000;

}  // namespace

std::int64_t ClockFitter::Wait::growth(const Factors& factors) const {
  return std::inner_product(after.begin(), after.end(), factors[later].begin(), std::int64_t{0}) -
         std::inner_product(before.begin(), before.end(), factors[earlier].begin(), std::int64_t{0});
}

void ClockFitter::add(const WaitSample& wait) {
  const auto values_of = [&](const StepSample& step) {
    // Sums of such values times their factors stay within 64 bits.
    constexpr std::int64_t largest = std::int64_t{1} << 32;
    const auto value_of = [&](const Expression& term) {
      return std::clamp(term.evaluate(step.variables), -largest, largest);
    };
    return transformed(terms_[step.site], value_of);
  };
  waits_.push_back({wait.earlier.site, wait.later.site, values_of(wait.earlier), values_of(wait.later)});
}

std::optional<Clocks> ClockFitter::fit() {
  SiteList sites(terms_.size());
  std::iota(sites.begin(), sites.end(), 0);
  Waits all;
  for (Wait& wait : waits_) all.push_back(&wait);
  Clocks clocks(terms_.size());
  if (!order(sites, all, 0, clocks)) return std::nullopt;
  std::size_t longest = 1;
  for (const std::vector<Expression>& clock : clocks) longest = std::max(longest, clock.size());
  for (std::vector<Expression>& clock : clocks) clock.resize(longest);
  return clocks;
}

bool ClockFitter::order(const SiteList& sites, const Waits& waits, int depth, Clocks& clocks) const {
  std::vector<std::set<std::size_t>> past(terms_.size());
  for (const std::size_t site : sites) past[site].insert(site);
  for (const Wait* wait : waits) past[wait->later].insert(wait->earlier);
  for (const std::size_t middle : sites) {
    for (const std::size_t site : sites) {
      if (site != middle && past[site].contains(middle)) past[site].insert(past[middle].begin(), past[middle].end());
    }
  }
  // Sites lie on one cycle exactly if they have one past.
  std::map<std::set<std::size_t>, SiteList> cycles;
  for (const std::size_t site : sites) cycles[past[site]].push_back(site);
  for (const auto& [before, members] : cycles) {
    for (const std::size_t site : members) {
      if (cycles.size() > 1) clocks[site].push_back(Expression::constant(std::ssize(before) - 1));
    }
    Waits inside = waits;
    std::erase_if(inside, [&, &own = members](const Wait* wait) {
      return !std::ranges::binary_search(own, wait->earlier) || !std::ranges::binary_search(own, wait->later);
    });
    if (!inside.empty() && !order_cycle(members, std::move(inside), depth, clocks)) return false;
  }
  return true;
}

void ClockFitter::drop_common_terms(const SiteList& sites, Factors& factors) const {
  for (const bool is_n : {false, true}) {
    std::optional<std::int64_t> common;
    for (const std::size_t site : sites) {
      const auto term = std::ranges::find_if(terms_[site], [&](const Expression& one) {
        return is_n ? one.op() == Expression::Op::variable && one.mentions(variable_n) : one.is_constant();
      });
      std::int64_t& factor = factors[site][static_cast<std::size_t>(term - terms_[site].begin())];
      common = common.value_or(factor);
      factor -= *common;
    }
  }
}

bool ClockFitter::order_cycle(const SiteList& sites, Waits waits, int depth, Clocks& clocks) const {
  if (depth == most_parts) return false;
  for (const FactorLimits limits : clock_factor_limits) {
    std::optional<Factors> factors = fit_part(sites, waits, limits);
    if (!factors) continue;
    drop_common_terms(sites, *factors);
    for (const std::size_t site : sites) clocks[site].push_back(combination(terms_[site], (*factors)[site]));
    std::erase_if(waits, [&](const Wait* wait) { return wait->growth(*factors) > 0; });
    return waits.empty() || order(sites, waits, depth + 1, clocks);
  }
  return false;
}

std::optional<ClockFitter::Factors> ClockFitter::fit_part(const SiteList& sites, const Waits& waits,
                                                          FactorLimits limits) const {
  // The last of each kind is from the largest size.
  std::map<std::pair<std::size_t, std::size_t>, Wait*> worst;
  for (Wait* wait : waits) worst[{wait->earlier, wait->later}] = wait;
  for (int candidate = 0; candidate < most_candidates; ++candidate) {
    for (const auto& [ends, wait] : std::exchange(worst, {})) wait->is_learnt = true;
    std::optional<Factors> factors = fit_learnt(sites, waits, limits);
    if (!factors) break;
    for (Wait* wait : waits) {
      if (wait->growth(*factors) >= 0) continue;
      Wait*& known = worst.try_emplace({wait->earlier, wait->later}, wait).first->second;
      if (wait->growth(*factors) < known->growth(*factors)) known = wait;
    }
    if (worst.empty()) return factors;
  }
  return std::nullopt;
}

std::optional<ClockFitter::Factors> ClockFitter::fit_learnt(const SiteList& sites, const Waits& waits,
                                                            FactorLimits limits) const {
  const SolverCall call;
  Formula formula(Formula::Logic::small_integers, call, effort_for_factors, &contexts_);
  z3::context& context = formula.context();
  std::vector<std::vector<z3::expr>> unknowns(terms_.size());
  for (const std::size_t site : sites) {
    unknowns[site] = formula.integers(fmt::format("factor{}_", site), terms_[site].size());
    for (std::size_t term = 0; term < terms_[site].size(); ++term) {
      const Expression& own = terms_[site][term];
      const bool is_turn = own.op() == Expression::Op::variable && std::cmp_greater_equal(own.number(), first_loop_);
      const std::int64_t limit = is_turn ? limits.of_turns : limits.of_others;
      const z3::expr most = context.int_val(own.is_constant() ? limits.of_turns * scale_ : limit);
      formula.require(-most <= unknowns[site][term] && unknowns[site][term] <= most);
    }
  }
  const auto clock = [&](std::size_t site, const Numbers& values) {
    z3::expr_vector parts(context);
    for (std::size_t term = 0; term < values.size(); ++term)
      parts.push_back(context.int_val(values[term]) * unknowns[site][term]);
    return z3::sum(parts);
  };
  std::vector<z3::expr> unmet;
  for (const Wait* wait : waits) {
    if (!wait->is_learnt) continue;
    const z3::expr growth = clock(wait->later, wait->after) - clock(wait->earlier, wait->before);
    formula.require(growth >= 0);
    unmet.push_back(growth >= 1);
  }
  std::optional<Factors> best;
  while (!unmet.empty()) {
    formula.require(formula.any_of(unmet));
    if (formula.check() != Status::sat) break;
    const z3::model model = formula.model();
    best.emplace(terms_.size());
    for (const std::size_t site : sites) {
      for (const z3::expr& factor : unknowns[site])
        (*best)[site].push_back(model.eval(factor, true).get_numeral_int64());
    }
    for (const z3::expr& grows : std::exchange(unmet, {})) {
      if (model.eval(grows, true).is_true()) {
        formula.require(grows);
      } else {
        unmet.push_back(grows);
      }
    }
  }
  return best;
}

}  // namespace chunkproof::encodings::family
