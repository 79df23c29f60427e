// The obligations of a family. Each is a query for a size and steps at which it is broken, so unsat proves it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "encodings/family/induction.hpp"
#include "encodings/family/terms.hpp"

namespace chunkproof::encodings::family {

/// Gives the claim that the obligation is broken.
using Breach = std::function<z3::expr(Terms&)>;

/// A query was neither proved nor refuted. It says which, and what was missing.
class LeftOpen : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The levels of the sizes that are still in the proof: from `least` up to the gap, which each failed obligation
/// lowers.
class Proof {
 public:
  /// `sampled` is a size that is known to be right.
  Proof(const Sites& sites, std::int64_t least, const Size& sampled, const ObligationSink& sink);

  const Sites& sites() const { return sites_; }
  std::int64_t least() const { return least_; }
  const std::optional<Gap>& gap() const { return gap_; }
  bool is_empty() const { return gap_ && gap_->level <= least_; }
  QuotientTable& quotients() { return quotients_; }
  ContextPool& contexts() { return contexts_; }

  /// Proves `statement`, or lowers the gap to the smallest size that breaks it. `name` names the query's file.
  void require(const char* name, const std::string& statement, const Breach& breach);

  /// A size in the proof, from `from` to `to`, at which `breach` holds. With `from` it only serves a guess, and may
  /// miss one. Otherwise it throws LeftOpen.
  std::optional<std::int64_t> find_breach(const char* name, const std::string& statement, const Breach& breach,
                                          std::optional<std::int64_t> from = {}, std::optional<std::int64_t> to = {});
  /// Lowers the gap to `level`, with `statement` as what stays unproved there.
  void give_up_at(std::int64_t level, const std::string& statement);

 private:
  /// A way to decide a query, with its effort in Z3's resource units.
  struct Method {
    bool by_witnesses = false;
    unsigned effort = 0;
  };
  struct Query {
    const char* name = nullptr;
    const std::string& statement;
    const Breach& breach;
    std::optional<std::int64_t> from;
    std::optional<std::int64_t> to;
  };

  /// Throws LeftOpen.
  std::optional<std::int64_t> find_in_case(Method method, const Query& query, Cases& cases);

  const Sites& sites_;
  std::int64_t least_;
  const ObligationSink& sink_;
  std::int64_t share_;
  ContextPool contexts_;
  QuotientTable quotients_;
  std::optional<Gap> gap_;
};

/// These come in this order, and each relies on those before it. Where uses are counted, races.cpp says how it also
/// relies on the last two.
void bound_remainders(Proof& proof, const Guesses& guesses);
void require_bounds(Proof& proof, const std::set<Kind>& allowed);
void require_matching(Proof& proof, const Guesses& guesses);
void require_lanes(Proof& proof, const Guesses& guesses);
/// Gives the proved clocks, or none if no size is left in the proof.
Clocks require_clocks(Proof& proof, const Guesses& guesses);
void require_no_race(Proof& proof, const Guesses& guesses, const Clocks& clocks);
void require_contributions(Proof& proof, const Guesses& guesses, const Clocks& clocks);
void require_single_uses(Proof& proof, const Guesses& guesses, const Clocks& clocks);

}  // namespace chunkproof::encodings::family
