// What is wrong with a program, in a form that lets two programs be compared, and with the evidence for new edits.
//
// One run on numbers screens every program. Only one that passes gets a whole check, and only if its format needs that.
#pragma once

#include "tools/repair/budget.hpp"

namespace chunkproof::repair {

/// A fault, named so that it keeps its name when steps move.
struct Symptom {
  Kind kind = Kind::lost;
  StepId step;
  StepId other_step;
  /// The line, rank or output of a fault without a step.
  std::size_t place = 0;
  std::optional<Operand> chunk;

  auto operator<=>(const Symptom&) const = default;
};

/// The lesser is the better.
struct Health {
  /// A fault hides all those before it here, so an edit that bares new ones is still progress.
  enum class Level : std::uint8_t {
    right,
    other_calls,
    data,
    full_fifos,
    wait_cycle,
    wiring,
    sharing,
    structure,
    unknown
  };

  Level level = Level::structure;
  /// Larger for a hang that sets in at smaller calls.
  std::uint64_t gravity = 0;
  /// How far it is from the next level.
  std::uint64_t distance = 0;

  auto operator<=>(const Health&) const = default;
};

/// Keeps references to the program, which needs an editor, and to the options.
class Diagnosis {
 public:
  /// Counts its work against `budget`.
  Diagnosis(const Program& program, const CheckOptions& options, Budget& budget);

  const Editor& editor() const { return *editor_; }
  Health health() const { return health_; }
  bool is_right() const { return health_.level == Health::Level::right; }
  const std::set<Symptom>& symptoms() const { return symptoms_; }
  /// For the editor's remedies.
  Faults faults() const;

  /// The rest needs the level `data`. There is a case for each placement.
  const std::vector<Case>& cases() const { return cases_; }
  const RacingSteps& races() const { return faults_.races; }
  bool has_right_first_run() const { return has_right_first_run_; }

 private:
  Health screen();
  bool lower_cases(Findings& findings);
  void note_errors(std::vector<Finding> findings);
  std::uint64_t run_on_numbers(const Case& lowered, std::size_t& outputs);

  const Program& program_;
  const CheckOptions& options_;
  std::unique_ptr<Editor> editor_;
  std::unique_ptr<Task> task_;
  std::vector<std::unique_ptr<Instance>> instances_;
  std::vector<Case> cases_;
  Faults faults_;
  bool has_right_first_run_ = false;
  std::set<Symptom> symptoms_;
  Health health_;
};

/// An edit of what flows where can be judged only against outputs that are specified.
inline bool can_judge(const Edit& edit, const CheckOptions& options) {
  return !options.safety_only || edit.steps.empty();
}

/// Whether the edits apply and leave no fault.
bool is_cure(const Editor& editor, std::span<const Edit> edits, const CheckOptions& options, Budget& budget);

/// The races that `run` shows in any of the cases, which differ only in their cells.
RacingSteps races_along(const Linearization& run, const std::vector<Case>& cases);

/// Waits that order every race as such a run does; none if Z3 finds no run within a fixed effort. Needs the level
/// `data`. Some of them may imply others.
std::vector<Edit> waits_of_a_right_run(const Diagnosis& diagnosis);

}  // namespace chunkproof::repair
