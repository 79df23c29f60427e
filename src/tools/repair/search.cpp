#include "tools/repair/search.hpp"

#include <algorithm>
#include <utility>

#include "tools/repair/diagnosis.hpp"

namespace chunkproof::repair {
namespace {

constexpr int most_rounds = 200;
/// After the edits that help together, how many of a round's best single edits are followed up; and how often on one
/// path.
constexpr std::size_t most_alternatives = 4;
constexpr int most_detours = 2;

using Edits = std::vector<Edit>;

struct Terms : Means {
  const CheckOptions& options;
  /// It is dear and its cost is not counted, so it is made at most once.
  bool may_seek_right_run = false;
};

class Round : public RemedySink {
 public:
  Round(const Diagnosis& diagnosis, Terms& terms) : before_(diagnosis), terms_(terms) {
    Faults faults = diagnosis.faults();
    faults.may_narrow = terms.may_narrow;
    diagnosis.editor().remedy(faults, *this);
    std::ranges::stable_sort(helpful_, {}, &Trial::health);
  }

  void offer(const Edit& edit) final {
    if (is_over() || !can_judge(edit, terms_.options)) return;
    Instructions done;
    const std::unique_ptr<Program> program = before_.editor().edited({&edit, 1}, done);
    if (!program || !tried_.insert(done).second) return;
    const Diagnosis after(*program, terms_.options, terms_.budget);
    if (after.health() >= before_.health()) return;
    if (after.is_right()) cure_ = edit;
    Trial& trial = helpful_.emplace_back(Trial{edit, after.health()});
    std::ranges::set_difference(before_.symptoms(), after.symptoms(), std::back_inserter(trial.mended));
  }

  void count_dry_runs(std::size_t runs) final { terms_.budget.count_dry_runs(runs); }
  bool is_over() const final { return terms_.budget.is_spent() || cure_; }
  bool has_cure() const final { return cure_.has_value(); }
  bool has_helped() const final { return !helpful_.empty(); }
  const CheckOptions& options() const final { return terms_.options; }

  const std::optional<Edit>& cure() const { return cure_; }

  /// What to go on with, the most promising first.
  std::vector<Edits> choices() {
    std::vector<Edits> choices;
    if (!helpful_.empty() && helpful_.front().health.level == before_.health().level) {
      if (Edits together = enough_to_mend_all(); together.size() > 1) choices.push_back(std::move(together));
    }
    for (std::size_t index = 0; index < std::min(helpful_.size(), most_alternatives); ++index)
      choices.push_back({helpful_[index].edit});
    if (before_.races().size() > 1 && terms_.may_seek_right_run && before_.editor().shows_all_in_one_run() &&
        (choices.empty() || !is_cure(before_.editor(), choices.front(), terms_.options, terms_.budget))) {
      terms_.may_seek_right_run = false;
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

  /// From the best on, each that mends a fault which those before it leave.
  Edits enough_to_mend_all() const {
    Edits chosen;
    std::set<Symptom> mended;
    for (const Trial& trial : helpful_) {
      if (std::ranges::includes(mended, trial.mended)) continue;
      chosen.push_back(trial.edit);
      mended.insert(trial.mended.begin(), trial.mended.end());
    }
    return chosen;
  }

  const Diagnosis& before_;
  Terms& terms_;
  std::set<Instructions> tried_;
  std::vector<Trial> helpful_;
  std::optional<Edit> cure_;
};

/// Goes on from a program that must be better than `previous`.
std::optional<Edits> descend(const Program& program, std::optional<Health> previous, int rounds, int detours,
                             Terms& terms) {
  std::vector<Edits> choices;
  Health health;
  {
    const Diagnosis diagnosis(program, terms.options, terms.budget);
    health = diagnosis.health();
    if (diagnosis.is_right()) return Edits();
    if ((previous && health >= *previous) || rounds == 0 || terms.budget.is_spent()) return std::nullopt;
    Round round(diagnosis, terms);
    if (const std::optional<Edit>& cure = round.cure()) return Edits{*cure};
    choices = round.choices();
  }
  for (Edits& choice : choices) {
    // The best single edit is no detour, since edits that were chosen together may get in each other's way.
    const bool is_detour = &choice != choices.data() && (&choice - 1)->size() == 1;
    if ((is_detour && detours == 0) || (terms.budget.is_spent() && &choice != choices.data())) break;
    Instructions unused;
    const std::unique_ptr<Program> next = program.editor()->edited(choice, unused);
    if (const std::optional<Edits> rest =
            next ? descend(*next, health, rounds - 1, detours - (is_detour ? 1 : 0), terms) : std::nullopt) {
      choice.insert(choice.end(), rest->begin(), rest->end());
      return choice;
    }
  }
  return std::nullopt;
}

/// A later edit can do an earlier one's work too.
void drop_needless(const Editor& editor, Edits& edits, Terms& terms) {
  for (std::size_t index = edits.size();
       edits.size() > 1 && (terms.is_thorough || !terms.budget.is_spent()) && index-- > 0;) {
    Edits fewer = edits;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(index));
    if (is_cure(editor, fewer, terms.options, terms.budget)) edits = std::move(fewer);
  }
}

}  // namespace

Search search_for_edits(const Program& program, const CheckOptions& options, const Means& means) {
  Terms terms{means, options, means.is_thorough};
  Edits edits = descend(program, std::nullopt, most_rounds, most_detours, terms).value_or(Edits());
  drop_needless(*program.editor(), edits, terms);
  return {std::move(edits), terms.budget.candidates(), terms.budget.is_spent()};
}

}  // namespace chunkproof::repair
