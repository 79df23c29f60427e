// One check under way, and the part of it that is the same for every format.
#pragma once

#include <functional>
#include <memory>

#include "check/prover.hpp"
#include "check/racy_runs.hpp"
#include "core/findings.hpp"
#include "core/goal.hpp"

namespace chunkproof {

class Inquiry {
 public:
  /// `steps` picks the engine unless the options do.
  Inquiry(std::size_t steps, const CheckOptions& asked, const Deadline& limit, OutputJudge judge);

  /// Reports progress, and gives up if time has run out.
  void begin(std::string_view stage) const;
  /// Reports races, undefined reads and wrong sums. `is_one_of_several` says that other matchings have other runs.
  void check_data(const Model& model, const RaceScan& scan, Findings& found, bool is_one_of_several = false);
  /// Throws Undecided unless the outputs were held to something, or need not be.
  void require_specification(const Goal& goal, const std::string& what_the_file_says);
  /// Runs `decide`, which may throw Undecided, and gives the verdict.
  Result conclude(const std::function<void()>& decide);

  bool has_judge() const { return static_cast<bool>(judge_); }

  const CheckOptions& options;
  Deadline deadline;
  std::unique_ptr<Prover> prover;
  RacyRuns racy_runs;
  Findings findings;
  /// Its assumptions and bounds stay only in a proof.
  Result result;

 private:
  void call_judge(const Model& model, const RacyCells& racy, Findings& found) const;

  OutputJudge judge_;
};

}  // namespace chunkproof
