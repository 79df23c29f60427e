// The answer for one file. Every report format is a view of this value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/claim.hpp"
#include "core/finding.hpp"
#include "core/stage.hpp"

namespace chunkproof::inline core {

/// `completed` says that some runs or calls went well, which proves nothing of the others.
enum class Verdict : std::uint8_t { proved, violated, invalid, unknown, completed, internal_error };
constexpr Names<Verdict, 6> verdict_names{{"proved", "violated", "invalid", "unknown", "completed", "internal-error"}};

/// What `simulate` ran, in the first placement.
struct Simulation {
  Placement placement = Placement::in_place;
  Counterexample run;
};

struct Result {
  std::string file;
  Verdict verdict = Verdict::unknown;
  /// The one that was chosen. A fault that shows before its first query leaves Z3 unasked.
  std::optional<Engine> engine;
  bool asked_z3 = false;
  /// Why the file is invalid or the verdict unknown, and the line that this concerns.
  std::string reason;
  std::uint32_t reason_line = 0;
  /// Empty unless that line is in another file.
  std::string reason_file;
  /// The verdict is unknown only because nothing says what the outputs must hold.
  bool lacks_specification = false;
  std::optional<Subject> subject;
  Bounds bounds;
  /// For a violated file: the options that lift all its errors, if it is proved with them.
  std::vector<WayOut> proved_with;
  /// Both only in a proof of a file, be it one with those options.
  std::optional<Coverage> covers;
  std::optional<Needs> needs;
  std::vector<Finding> findings;
  /// What a proof takes for granted.
  std::vector<std::string> assumptions;
  /// Why a family is right at every size, a sentence for each of its steps.
  std::vector<std::string> invariant;
  /// The name of the proved family that the file is an instance of.
  std::string instance_of;
  /// Where stages were compared: the outcome in a phrase, and each stage. `file` is the one that the findings are
  /// about.
  std::string summary;
  std::vector<Stage> stages;
  std::optional<std::size_t> first_bad_stage;
  std::optional<std::size_t> outputs_compared;

  std::optional<Simulation> simulation;

  bool is_proved_for_some_callers() const { return verdict == Verdict::proved || !proved_with.empty(); }
  /// Whether every call is right, hazards aside.
  bool is_proved_but_for_hazards() const;

  /// The size at which a family fails.
  std::optional<std::int32_t> failing_ranks() const {
    return verdict == Verdict::violated && !findings.empty() ? findings.front().ranks : std::nullopt;
  }
};

constexpr int invalid_status = 2;
constexpr int unknown_status = 3;
constexpr int internal_error_status = 70;

/// The process's exit status: the first of 70, 2, 1, 3 and 0 that occurs.
int exit_status(const std::vector<Result>& results);

}  // namespace chunkproof::inline core
