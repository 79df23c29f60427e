// No deadlock: each step has a clock that grows along program order, dependencies, messages and FIFO credits, so no
// cycle of waits can close. Clocks are fitted to the waits seen so far, and Z3 is then asked for a wait that they
// miss, until there is none.
#include <algorithm>

#include "encodings/family/clock_fitting.hpp"
#include "encodings/family/memory.hpp"
#include "encodings/family/obligations.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings::family {
namespace {

/// Each attempt learns the waits that the last clocks miss. This bounds the work where no clock fits all sizes.
constexpr int most_attempts = 20;
const char* const clock_claim = "a clock grows along program order, dependencies, messages and FIFO credits";

struct SymbolicWait {
  Instance earlier;
  z3::expr holds;
};

/// The receives that lie at least `slots` before the one that meets `send`. One of them frees its slot. Where a step
/// is one message, its first lane stands for it.
void add_credits(Terms& terms, const Guesses& guesses, const Instance& send, std::int32_t slots,
                 std::vector<SymbolicWait>& waits) {
  std::set<std::size_t> blocks;
  for (const MatchGuess& match : guesses.matches) {
    if (match.send == send.site->index) blocks.insert(terms.sites().steps()[match.receive].block);
  }
  for (const std::size_t block : blocks) {
    const Variables receiver = terms.any(terms.sites().blocks()[block]);
    std::vector<z3::expr> facts;
    Tuple later;
    for (std::int32_t lag = 0; lag <= slots; ++lag) {
      const Tuple place = terms.fresh_tuple("place", terms.place_size());
      std::vector<z3::expr> ways;
      for (const StepSite& site : terms.sites().steps()) {
        if (site.block != block || !site.step->effects().receives) continue;
        const Instance receive{&site, terms.variables(site, receiver)};
        const z3::expr is_message = guesses.packing ? terms.lane(receive) == 0 : terms.truth(true);
        const z3::expr is_in_line = is_message && (lag == 0 ? terms.meets(send, receive, guesses.matches)
                                                            : terms.is_less(terms.place(receive), later));
        if (lag == slots) waits.push_back({receive, terms.formula().all_of(facts) && is_in_line});
        ways.push_back(terms.exists(receive) && is_in_line && terms.are_equal(place, terms.place(receive)));
      }
      facts.push_back(terms.formula().any_of(ways));
      later = Tuple(place);
    }
  }
}

/// All that `step` can wait for, where both exist.
std::vector<SymbolicWait> waits_of(Terms& terms, const Guesses& guesses, const Instance& step, std::int32_t slots) {
  std::vector<SymbolicWait> waits;
  for (const StepSite& site : terms.sites().steps()) {
    if (site.block == step.site->block) {
      const Instance before = terms.in_block_of(step, site);
      waits.push_back({before, terms.precedes(before, step)});
    }
    if (can_name(*step.site, site)) {
      const Instance awaited = terms.on_rank(site, step.rank());
      waits.push_back({awaited, terms.names(step, awaited)});
    }
    if (can_meet(site, *step.site, guesses.matches)) {
      const Instance send = terms.any(site);
      waits.push_back({send, terms.meets(send, step, guesses.matches)});
    }
  }
  add_credits(terms, guesses, step, slots, waits);
  return waits;
}

StepSample sample_of(const Instance& step, const Valuation& value_of) {
  const auto number_of = [&](const z3::expr& variable) { return number_in(value_of(variable)); };
  return {step.site->index, transformed(step.variables, number_of)};
}

std::int64_t largest_constant(const Expression& expression) {
  std::int64_t largest = expression.op() == Expression::Op::constant ? std::abs(expression.number()) : 0;
  for (const Expression& operand : expression.operands()) largest = std::max(largest, largest_constant(operand));
  return largest;
}

/// How many times larger than its other factors a clock's constant may be, to make up for those in bounds and guards.
std::int64_t constant_scale(const Sites& sites) {
  // The cap keeps the search for factors small, and a clock's value within 64 bits. The floor leaves room for an
  // offset of a few steps.
  constexpr std::int64_t largest_scale = 4096;
  std::int64_t scale = 4;
  for (const StepSite& site : sites.steps()) {
    for (const Expression& bound : domain_expressions(site)) scale = std::max(scale, largest_constant(bound) + 2);
  }
  return std::min(scale, largest_scale);
}

/// For FIFOs of `slots` messages.
class ClockSearch {
 public:
  ClockSearch(Proof& proof, const Guesses& guesses, std::int32_t slots)
      : proof_(proof),
        guesses_(guesses),
        slots_(slots),
        fitter_(guesses.clock_terms, proof.sites().top().first_loop, constant_scale(proof.sites()), proof.contexts()) {
    for (const WaitSample& wait : guesses.waits) {
      if (wait.slots == 0 || wait.slots == slots) fitter_.add(wait);
    }
  }

  /// True once Z3 has proved `clocks` for every size in the proof.
  bool find() {
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      std::optional<Clocks> fitted = fitter_.fit();
      if (!fitted) break;
      clocks = std::move(*fitted);
      if (!learn_from_z3()) return true;
    }
    return false;
  }

  /// Keeps in the proof the sizes below the first at which the last clocks fail.
  void settle() {
    if (clocks.empty()) return proof_.give_up_at(proof_.least(), clock_claim);
    for (const StepSite& site : proof_.sites().steps())
      proof_.require("clock", claim_for(site), [&](Terms& terms) { return misses_a_wait_of(site, terms); });
  }

  Clocks clocks;

 private:
  static std::string claim_for(const StepSite& site) { return fmt::format("{} into {}", clock_claim, site.path); }

  z3::expr misses_a_wait_of(const StepSite& site, Terms& terms) {
    Memory memory(terms, clocks);
    const Instance step = terms.any(site);
    const std::vector<SymbolicWait> waits = waits_of(terms, guesses_, step, slots_);
    const std::vector<z3::expr> missed = transformed(waits, [&](const SymbolicWait& wait) {
      return terms.exists(wait.earlier) && wait.holds && !terms.is_less(memory.time(wait.earlier), memory.time(step));
    });
    terms.read_model = [this, step, waits, missed](const Valuation& value_of) {
      for (std::size_t index = 0; index < waits.size(); ++index) {
        if (value_of(missed[index]).is_true())
          fitter_.add({sample_of(waits[index].earlier, value_of), sample_of(step, value_of)});
      }
    };
    return terms.exists(step) && terms.one_of(missed);
  }

  bool learn_from_z3() {
    // A wait at a large size rules out at once all clocks that only a large constant makes fit the small ones. Large
    // means well above any such constant, or else near the end of the sizes that are still in the proof.
    const std::int64_t large = proof_.gap() ? proof_.gap()->level * 3 / 4
                                            : 8 * clock_factor_limits.back().of_turns * constant_scale(proof_.sites());
    bool has_learnt = false;
    for (const StepSite& site : proof_.sites().steps()) {
      const Breach misses_a_wait = [&](Terms& terms) { return misses_a_wait_of(site, terms); };
      if (!proof_.find_breach("clock", claim_for(site), misses_a_wait)) continue;
      has_learnt = true;
      for (std::size_t dimension = 0; dimension < proof_.sites().family().dimensions.size(); ++dimension) {
        const Breach is_large = [&](Terms& terms) {
          return misses_a_wait(terms) && terms.ranks()[dimension] >= terms.number(large);
        };
        proof_.find_breach("clock", claim_for(site), is_large, proof_.least());
      }
    }
    return has_learnt;
  }

  Proof& proof_;
  const Guesses& guesses_;
  std::int32_t slots_;
  ClockFitter fitter_;
};

}  // namespace

Clocks require_clocks(Proof& proof, const Guesses& guesses) {
  if (proof.is_empty()) return {};
  const std::int32_t slots = fifo_slots(proof.sites().family().protocol);
  if (slots > few_slots) {
    ClockSearch search(proof, guesses, few_slots);
    if (search.find()) return search.clocks;
  }
  ClockSearch search(proof, guesses, slots);
  if (!search.find()) search.settle();
  return search.clocks;
}

}  // namespace chunkproof::encodings::family
