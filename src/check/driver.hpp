// The one way from a case to its findings: no hang, no race, no undefined read, and the right sums.
#pragma once

#include "check/matchings.hpp"
#include "check/prover.hpp"
#include "check/racy_runs.hpp"
#include "ir/checker.hpp"

namespace chunkproof::check {

class Driver : public Checker {
 public:
  /// `steps` picks the engine unless the options do.
  Driver(std::size_t steps, const CheckOptions& asked, const Deadline& limit, OutputJudge judge);

  void check(const Case& lowered, Findings& found) override;
  bool has_right_data(const Case& lowered, bool by_edges_alone) override;
  bool has_unordered_conflicts(const Case& lowered) override;
  bool can_hang(const Case& lowered) override;
  bool has_searched_matchings() const override { return matchings_.has_searched(); }
  void require_specification(const Goal& goal, const std::string& what_the_file_says) const override;

  Result conclude() &&;

 private:
  void check_hangs(const Case& lowered, Findings& found);
  void check_matchings(const Model& model, const analysis::RaceScan& suspects, Findings& found);
  /// `is_one_of_several` says that other matchings have other runs.
  void check_matching(const Model& model, const analysis::RaceScan& scan, bool is_one_of_several, Findings& found);
  void check_data(const Model& model, const analysis::RaceScan& scan, Findings& found, bool is_one_of_several);
  void call_judge(const Model& model, const RacyCells& racy, Findings& found) const;
  bool has_outputs_of_first(const Model& model);

  OutputJudge judge_;
  std::unique_ptr<Prover> prover_;
  RacyRuns racy_runs_;
  MatchingSearch matchings_;
  std::optional<std::vector<std::vector<std::pair<Location, std::uint64_t>>>> first_outputs_;
};

}  // namespace chunkproof::check
