#include "tools/repair/search.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "encodings/fewest_edits.hpp"
#include "support/time_limit.hpp"
#include "tools/repair/right_order.hpp"

namespace chunkproof::repair {
namespace {

/// In steps diagnosed; each takes about a microsecond.
constexpr std::size_t most_work = 12'000'000;
/// What a diagnosis costs besides its steps, and how many dry runs cost as much as one.
constexpr std::size_t work_of_setting_up = 100;
constexpr std::size_t dry_runs_per_diagnosis = 40;
/// How much dearer a diagnosis is that needs a whole check.
constexpr std::size_t weight_of_check = 10;
constexpr int most_rounds = 200;
/// After Z3's choice, how many of a round's best single edits are followed up; and how often on one path.
constexpr std::size_t most_alternatives = 4;
constexpr int most_detours = 2;

using Edits = std::vector<Edit>;

class Budget {
 public:
  explicit Budget(const Program& program)
      : diagnosis_cost_((program.step_count() + work_of_setting_up) * dry_runs_per_diagnosis *
                        (program.editor()->case_remedies() == nullptr ? weight_of_check : 1)) {}

  void count_diagnosis() { count(diagnosis_cost_); }
  void count_dry_run() { count(diagnosis_cost_ / dry_runs_per_diagnosis); }
  bool is_spent() const { return spent_ > most_work * dry_runs_per_diagnosis; }
  std::size_t candidates() const { return candidates_; }

 private:
  void count(std::size_t cost) {
    spent_ += cost;
    ++candidates_;
  }

  std::size_t diagnosis_cost_;
  std::size_t spent_ = 0;
  std::size_t candidates_ = 0;
};

struct Terms {
  const CheckOptions& options;
  bool may_narrow = false;
  Budget budget;
  /// That search is dear, and its cost is not counted.
  bool has_sought_right_run = false;
};

bool is_right(const Editor& editor, const Edits& edits, const Terms& terms) {
  const std::unique_ptr<Program> result = editor.edited(edits);
  return result && Diagnosis(*result, terms.options).health().level == Health::Level::right;
}

class Round : public RemedySink {
 public:
  Round(const Diagnosis& diagnosis, Terms& terms) : before_(diagnosis), terms_(terms) {
    diagnosis.offer_remedies(terms.may_narrow, *this);
    std::ranges::stable_sort(
        helpful_, [](const Trial& one, const Trial& other) { return one.health.is_better_than(other.health); });
  }

  void offer(const Edit& edit) final {
    if (is_over()) return;
    const std::unique_ptr<Program> program = before_.editor().edited({&edit, 1});
    if (!program) return;
    terms_.budget.count_diagnosis();
    const Diagnosis after(*program, terms_.options);
    if (!after.health().is_better_than(before_.health())) return;
    Trial& trial = helpful_.emplace_back(Trial{edit, after.health()});
    std::ranges::set_difference(before_.symptoms(), after.symptoms(), std::back_inserter(trial.mended));
  }

  void count_dry_run() final {
    check_time();
    terms_.budget.count_dry_run();
  }

  bool is_over() const final {
    return terms_.budget.is_spent() || (!helpful_.empty() && helpful_.back().health.level == Health::Level::right);
  }

  bool has_helped() const final { return !helpful_.empty(); }
  bool judges_values() const final { return !terms_.options.safety_only; }

  /// What to go on with, the most promising first.
  std::vector<Edits> choices() {
    std::vector<Edits> choices;
    if (!helpful_.empty() && helpful_.front().health.level == before_.health().level) {
      if (Edits together = fewest_that_mend_all(); together.size() > 1) choices.push_back(std::move(together));
    }
    for (std::size_t index = 0; index < std::min(helpful_.size(), most_alternatives); ++index)
      choices.push_back({helpful_[index].edit});
    const bool is_done = !choices.empty() && is_right(before_.editor(), choices.front(), terms_);
    if (!is_done && before_.races().size() > 1 && !std::exchange(terms_.has_sought_right_run, true)) {
      Edits waits = waits_of_a_right_run(before_);
      if (!waits.empty()) choices.insert(choices.begin(), std::move(waits));
    }
    return choices;
  }

 private:
  struct Trial {
    Edit edit;
    Health health;
    std::vector<Symptom> mended;
  };

  Edits fewest_that_mend_all() const {
    // An edit that mends no more than a better one is never needed.
    std::vector<const Trial*> kept;
    std::map<Symptom, std::vector<std::uint32_t>> menders;
    for (const Trial& trial : helpful_) {
      if (std::ranges::any_of(kept,
                              [&](const Trial* better) { return std::ranges::includes(better->mended, trial.mended); }))
        continue;
      for (const Symptom& symptom : trial.mended) menders[symptom].push_back(static_cast<std::uint32_t>(kept.size()));
      kept.push_back(&trial);
    }
    std::set<std::vector<std::uint32_t>> clauses;
    for (const auto& [symptom, edits] : menders) clauses.insert(edits);
    Edits chosen;
    for (const std::uint32_t index :
         encodings::fewest_edits(static_cast<std::uint32_t>(kept.size()), {clauses.begin(), clauses.end()})) {
      chosen.push_back(kept[index]->edit);
    }
    return chosen;
  }

  const Diagnosis& before_;
  Terms& terms_;
  std::vector<Trial> helpful_;
};

/// Goes on from a program that must be better than `previous`.
std::optional<Edits> descend(const Program& program, std::optional<Health> previous, int rounds, int detours,
                             Terms& terms) {
  std::vector<Edits> choices;
  Health health;
  {
    const Diagnosis diagnosis(program, terms.options);
    health = diagnosis.health();
    if (health.level == Health::Level::right) return Edits();
    if ((previous && !health.is_better_than(*previous)) || rounds == 0 || terms.budget.is_spent()) return std::nullopt;
    choices = Round(diagnosis, terms).choices();
  }
  for (Edits& choice : choices) {
    // The best single edit is no detour, since edits that were chosen together may get in each other's way.
    const bool is_detour = &choice != choices.data() && (&choice - 1)->size() == 1;
    if (is_detour && detours == 0) break;
    const std::unique_ptr<Program> next = program.editor()->edited(choice);
    if (const std::optional<Edits> rest =
            next ? descend(*next, health, rounds - 1, detours - (is_detour ? 1 : 0), terms) : std::nullopt) {
      choice.insert(choice.end(), rest->begin(), rest->end());
      return choice;
    }
  }
  return std::nullopt;
}

/// A later edit can do an earlier one's work too.
void drop_needless(const Editor& editor, Edits& edits, const Terms& terms) {
  for (std::size_t index = edits.size(); edits.size() > 1 && index-- > 0;) {
    Edits fewer = edits;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (is_right(editor, fewer, terms)) edits = std::move(fewer);
  }
}

}  // namespace

Search search_for_edits(const Program& program, const CheckOptions& options, bool may_narrow) {
  Terms terms{options, may_narrow, Budget(program)};
  std::optional<Edits> edits = descend(program, std::nullopt, most_rounds, most_detours, terms);
  if (edits) drop_needless(*program.editor(), *edits, terms);
  return {std::move(edits), terms.budget.candidates()};
}

}  // namespace chunkproof::repair
