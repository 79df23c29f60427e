// One check under way, as a format sees it: the format chooses the cases, and the checker decides each.
#pragma once

#include "core/goal.hpp"
#include "ir/case.hpp"
#include "ir/query_log.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::inline ir {

class Checker {
 public:
  explicit Checker(const CheckOptions& asked) : options(asked), queries(asked) {}
  virtual ~Checker() = default;

  /// Reports progress, and gives up if time has run out.
  void begin(std::string_view stage) const {
    check_time();
    if (options.on_stage) options.on_stage(stage);
  }

  /// Explains each fault of a case whose first run ends. Throws Undecided if that leaves something unchecked.
  virtual void check(const Case& lowered, Findings& found) = 0;
  /// The same for a case that is only searched for faults, and needs no proof.
  virtual void find_faults(const Case& lowered, Findings& found) = 0;

  /// The rest explains nothing, and so also takes cases that stand for many calls. A search over matchings says
  /// nothing of other numbers of rounds, so `by_edges_alone` does without one. Where stages are compared, right is
  /// what the first such case leaves.
  virtual bool has_right_data(const Case& lowered, bool by_edges_alone) = 0;
  virtual bool has_unordered_conflicts(const Case& lowered) = 0;
  /// Within one call.
  virtual bool has_weak_ordering(const Case& lowered) = 0;
  virtual bool can_hang(const Case& lowered) = 0;

  virtual bool has_searched_matchings() const = 0;

  /// Throws Undecided unless the outputs were held to something, or need not be.
  virtual void require_specification(const Goal& goal, const std::string& what_the_file_says) = 0;

  const CheckOptions& options;
  QueryLog queries;
  Findings findings;
  /// Its assumptions, bounds and coverage stay only in a proof.
  Result result;
};

}  // namespace chunkproof::inline ir
