// What is wrong with a schedule, in a form that lets two schedules be compared, and with the evidence for new edits.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "formats/msccl/editing/dry_run.hpp"
#include "support/deadline.hpp"

namespace chunkproof::repair {

/// A fault, named so that it keeps its name when steps move.
struct Symptom {
  Kind kind = Kind::lost;
  std::uint64_t one = 0;
  std::uint64_t other = 0;

  auto operator<=>(const Symptom&) const = default;
};

struct Health {
  /// The first thing that is wrong. Each hides all after it.
  enum class Level : std::uint8_t { structure, sharing, wiring, wait_cycle, full_fifos, data, right };

  Level level = Level::structure;
  /// How far it is from the next level.
  std::uint64_t distance = 0;

  bool is_better_than(const Health& other) const {
    return level != other.level ? level > other.level : distance < other.distance;
  }
};

/// Keeps a reference to the schedule.
class Diagnosis {
 public:
  using StepPair = std::pair<StepRef, StepRef>;

  Diagnosis(const msccl::Schedule& schedule, const CheckOptions& options, const Deadline& deadline);
  Diagnosis(const Diagnosis&) = delete;
  Diagnosis& operator=(const Diagnosis&) = delete;

  const msccl::Schedule& schedule() const { return schedule_; }
  Health health() const { return health_; }
  const std::set<Symptom>& symptoms() const { return symptoms_; }
  /// All but races, undefined reads and wrong sums.
  const std::vector<Finding>& errors() const { return errors_; }

  /// The rest needs the level `data`.
  const msccl::ScheduleTask& task() const { return *task_; }
  const std::set<StepPair>& races() const { return races_; }
  const DryRun& dry_run() const { return *dry_run_; }
  /// The steps in the stories of wrong outputs, the first wrong ones first.
  std::vector<StepRef> steps_behind_wrong_sums() const;

 private:
  std::uint64_t name_of(StepRef step) const;
  void take_errors(Findings findings);
  bool judge_hangs();
  void judge_data();

  const msccl::Schedule& schedule_;
  const CheckOptions& options_;
  Deadline deadline_;
  Health health_;
  std::set<Symptom> symptoms_;
  std::vector<Finding> errors_;
  std::optional<msccl::ScheduleTask> task_;
  /// Of the first placement.
  EventGraph graph_;
  std::optional<Linearization> run_;
  std::set<StepPair> races_;
  std::optional<DryRun> dry_run_;
};

}  // namespace chunkproof::repair
