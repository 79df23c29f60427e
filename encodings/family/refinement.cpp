#include "encodings/family/refinement.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

#include "encodings/family/powers.hpp"
#include "support/lists.hpp"

namespace chunkproof::encodings::family {
namespace {

/// Each model may add a witness, and so more laws. This bounds the work on a query that no few witnesses settle.
constexpr int most_models = 60;
/// Few queries need ten. This bounds the work where each model evades the last laws.
constexpr int most_rounds_of_laws = 100;
/// How often a model that needs more bits is asked for again. Where a law is missing, each one needs more.
constexpr int most_widenings = 3;

const char* const lacks_witness = "no guessed term names the step that would rule a case out";
const char* const lacks_law = "the known laws of powers of two leave a case that no tried size has";

/// Enough for twice the numbers up to `largest`.
int bits_for(std::int64_t largest) {
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(std::max<std::int64_t>(1, largest)))) + 1;
}

/// The models in which one denial was untrue, and the witnesses that were guessed from them.
class Sightings {
 public:
  explicit Sightings(const Denial& own) : denial(own) {}

  /// False if no witness names a step in `model`.
  bool add(const Assignment& model, const std::vector<Witness>& witnesses) {
    models_.push_back(model);
    for (const Witness& witness : witnesses) {
      const auto is_same = [&](const Candidate& known) { return std::ranges::equal(known.terms, witness, z3::eq); };
      if (std::ranges::none_of(candidates_, is_same)) candidates_.push_back({witness});
    }
    for (Candidate& candidate : candidates_) {
      while (candidate.names_step.size() < models_.size()) {
        Assignment& seen = models_[candidate.names_step.size()];
        const auto values = transformed(candidate.terms, [&](const z3::expr& term) { return seen.value(term); });
        candidate.names_step.push_back(seen.with(denial.bound, values).holds(denial.claim));
      }
    }
    return std::ranges::any_of(candidates_, [](const Candidate& candidate) { return candidate.names_step.back(); });
  }

  /// The denial for a few witnesses, which together name a step in each model. One that fits by accident is dropped
  /// once another fits more models.
  void add_instances(std::vector<z3::expr>& facts) const {
    std::vector<std::size_t> left(models_.size());
    std::iota(left.begin(), left.end(), 0);
    while (!left.empty()) {
      const Candidate& best = *std::ranges::max_element(candidates_, {}, [&](const Candidate& candidate) {
        return std::ranges::count_if(left, [&](std::size_t model) { return candidate.names_step[model]; });
      });
      std::erase_if(left, [&](std::size_t model) { return best.names_step[model]; });
      z3::expr_vector terms(denial.claim.ctx());
      for (const z3::expr& term : best.terms) terms.push_back(term);
      facts.push_back(!denial.holds || !z3::expr(denial.claim).substitute(denial.bound, terms));
    }
  }

  const Denial& denial;

 private:
  struct Candidate {
    Witness terms;
    /// For each model.
    std::vector<bool> names_step;
  };

  std::vector<Assignment> models_;
  std::vector<Candidate> candidates_;
};

class Refinement {
 public:
  Refinement(Formula& formula, const z3::expr& query, std::span<const Denial> denials, z3::expr level,
             std::int64_t small)
      : formula_(formula), query_(query), level_(std::move(level)), small_(small) {
    std::set<unsigned> used;
    for (const z3::expr& part : parts_of(query)) used.insert(part.id());
    for (const Denial& denial : denials) {
      if (used.contains(denial.holds.id())) sightings_.emplace_back(denial);
    }
  }

  Decision decide() {
    for (int attempt = 0; attempt < most_models; ++attempt) {
      std::vector<z3::expr> facts{query_};
      for (const Sightings& one : sightings_) one.add_instances(facts);
      formula_.push();
      std::optional<Assignment> model = exact_model(formula_.all_of(facts));
      formula_.pop();
      if (!model) return decision_;
      bool has_learnt = false;
      for (Sightings& one : sightings_) {
        if (!model->holds(one.denial.holds)) continue;
        std::optional<Assignment> step = step_in(*model, one.denial);
        if (!step) continue;
        if (!one.add(*model, witnesses_for(one.denial, *step, query_))) return {.why_unknown = lacks_witness};
        has_learnt = true;
      }
      if (!has_learnt) return {Status::sat, [model](const z3::expr& term) mutable { return model->numeral(term); }};
    }
    return {.why_unknown = lacks_witness};
  }

 private:
  PowerNames new_names() { return {formula_, std::to_string(namings_++)}; }

  std::optional<Assignment> solve() {
    decision_ = {formula_.check()};
    if (decision_.status != Status::sat) return std::nullopt;
    return Assignment(formula_.model());
  }

  /// Adds the laws that a model breaks, until one breaks none.
  std::optional<Assignment> lawful_model(PowerNames& names) {
    std::optional<Assignment> model = solve();
    for (int round = 0; model && round < most_rounds_of_laws; ++round) {
      const std::vector<z3::expr> broken = names.broken_laws(*model);
      if (broken.empty()) break;
      formula_.require(formula_.all_of(broken));
      model = solve();
    }
    return model;
  }

  /// A model of `weakened` with the real powers of two. If there is none, `decision_` says why.
  std::optional<Assignment> exact_model(const z3::expr& weakened) {
    PowerNames names = new_names();
    formula_.require(names.named(weakened));
    formula_.require(names.laws());
    std::optional<Assignment> model = lawful_model(names);
    if (decision_.status == Status::unsat) return std::nullopt;
    const z3::expr is_small = level_ <= formula_.context().int_val(small_);
    if (model && model->holds(weakened) && (model->holds(is_small) || !names.has_any())) return model;
    int bits = bits_for(small_);
    formula_.push();
    formula_.require(is_small && names.definitions(bits));
    model = solve();
    formula_.pop();
    if (model && model->holds(weakened)) return model;

    // Either a law is still to be found, or the real models are large.
    for (int widening = 0; widening < most_widenings; ++widening) {
      if (widening > 0) formula_.require(names.definitions(++bits));
      model = lawful_model(names);
      if (!model || model->holds(weakened)) return model;
      bits = std::max(bits, bits_for(model->value(level_)));
    }
    decision_ = {.why_unknown = lacks_law};
    return std::nullopt;
  }

  /// `model`, with values of the denial's bound variables that satisfy its claim.
  std::optional<Assignment> step_in(Assignment& model, const Denial& denial) {
    const z3::expr claim = rewritten(
        denial.claim, [&](const z3::expr& part) { return mentions(part, denial.bound) ? part : model.numeral(part); });
    PowerNames names = new_names();
    formula_.push();
    formula_.require(names.named(claim));
    formula_.require(names.laws());
    formula_.require(names.definitions(bits_for(std::max(small_, model.value(level_)))));
    std::optional<Assignment> step = solve();
    formula_.pop();
    if (!step) return std::nullopt;
    const auto values = transformed(denial.bound, [&](const z3::expr& variable) { return step->value(variable); });
    return model.with(denial.bound, values);
  }

  Formula& formula_;
  z3::expr query_;
  z3::expr level_;
  std::int64_t small_;
  std::vector<Sightings> sightings_;
  /// Of the last query.
  Decision decision_;
  int namings_ = 0;
};

}  // namespace

Decision decide_by_witnesses(Formula& formula, const z3::expr& query, std::span<const Denial> denials,
                             const z3::expr& level, std::int64_t small) {
  return Refinement(formula, query, denials, level, small).decide();
}

}  // namespace chunkproof::encodings::family
