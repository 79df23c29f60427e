// The one way from a case to its proof: no hang, no race, no undefined read, and the right sums. The analyses find
// the evidence, the engine decides, and the certificate checker checks the evidence again.
#pragma once

#include "check/certify.hpp"
#include "check/matchings.hpp"
#include "check/prover.hpp"
#include "ir/checker.hpp"

namespace chunkproof::check {

struct Extras {
  /// Takes the place of the collective's postcondition.
  OutputJudge judge;
  /// Receives the certificate of each case that is a run of the program.
  std::vector<certificate::Certificate>* certificates = nullptr;
};

class Driver : public Checker {
 public:
  Driver(const CheckOptions& asked, Extras extras);

  void check(const Case& lowered, Findings& found) override;
  void find_faults(const Case& lowered, Findings& found) override;
  bool has_right_data(const Case& lowered, bool by_edges_alone) override;
  bool has_unordered_conflicts(const Case& lowered) override;
  bool has_weak_ordering(const Case& lowered) override;
  bool can_hang(const Case& lowered) override;
  bool has_searched_matchings() const override { return matchings_.has_searched(); }
  void require_specification(const Goal& goal, const std::string& what_the_file_says) override;

  Result conclude() &&;

 private:
  Prover& prover_for(const EventGraph& graph);
  bool has_cycle(const Case& lowered);
  /// Reports a hang, and gives the conflicts that no edges order.
  analysis::RaceScan check_order(const Case& lowered, Findings& found);
  void check_hangs(const Case& lowered, Findings& found);
  /// Replaces `specification` by the judge's, if there is a judge.
  void check_data(const Case& lowered, const analysis::RaceScan& scan, Specification& specification, Findings& found);
  /// Both give the judge's specification, if there is a judge.
  std::optional<Specification> check_matchings(const Model& model, const analysis::RaceScan& suspects, Findings& found);
  std::optional<Specification> check_matching(const Model& model, const analysis::RaceScan& scan,
                                              bool is_one_of_several, Findings& found);
  bool has_outputs_of_first(const Model& model);
  certificate::Proof prove(const Case& lowered, const Specification& specification,
                           const certificate::Certificate& certificate, bool has_races) const;

  Extras extras_;
  std::unique_ptr<Prover> prover_;
  MatchingSearch matchings_;
  std::optional<std::vector<std::vector<std::pair<Location, std::uint64_t>>>> first_outputs_;
  /// Each case that is begun needs its proof.
  std::size_t cases_ = 0;
  std::vector<certificate::Proof> proofs_;
};

}  // namespace chunkproof::check
