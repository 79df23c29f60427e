// The sizes of a family that are checked one by one on the way to a proof, or in place of one.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "core/result.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// `check` on the family's schedule for `size`, with the family's root. Each finding names that size.
Result check_size(const Family& family, const Size& size, const CheckOptions& options);

/// Checks each size of a range, which proves nothing of other sizes. Gives the result of the smallest that is not
/// proved, or else one that carries the range as its bound. Skips sizes below `min_ranks`, and throws InputError if
/// that leaves none. The timeout is for all sizes together.
Result sweep(const Family& family, RankRange sizes, const CheckOptions& options);

/// The first level from `level` on at which the family has a size. Past `last` if there is none up to there.
std::int32_t level_from(const Family& family, std::int64_t level, std::int32_t last);
/// By bisection between a level that passes and one that fails: a failing level just above one that passes.
std::int32_t first_failing_level(const Family& family, std::int32_t passing, std::int32_t failing,
                                 const std::function<bool(std::int32_t level)>& fails);

/// The options to check one size with. Every family outgrows the loaders' limits, so large sizes waive them.
CheckOptions options_at(const Size& size, std::optional<Engine> engine, const CheckOptions& asked);

/// Each check takes all sizes of a level, and gives the result of one that fails, or nothing. It throws Undecided for
/// any other verdict.
class SizeChecks {
 public:
  SizeChecks(const Family& family, const CheckOptions& options)
      : family_(family), options_(options), next_(level_from(family, 1, last_level())) {}

  /// The highest level whose sizes keep the limit on ranks.
  std::int32_t last_level() const;
  /// The lowest level whose sizes are not known to be right. Past `last_level` if there is none up to there.
  std::int32_t next() const { return next_; }
  /// Checks the level `next`, and moves on if it is right.
  std::optional<Result> check_next();
  /// Moves `next` on to the level `below`, since a proof has covered all before it, and past those checked ahead.
  void count_as_right(std::int64_t below) { next_ = unchecked_from(below); }

  /// Checks the levels from `next` up to `last` that the budget pays for, and leaves `next` where it is.
  std::optional<Result> look_ahead(std::int32_t last, std::int64_t budget);
  /// Checks a level above `next`, for a sample. False if it fails, or if the budget does not pay for it.
  bool is_right(std::int32_t level, std::int64_t& budget);

  /// Looks for a size that fails: the next ones, and then ever larger ones, each with a budget in loop turns.
  std::optional<Result> search(std::int64_t search_budget);

  /// "n = 2..90, 136 and 205". Empty if none is known to be right.
  std::string right_sizes() const;

  /// What the checks have shown so far: the first warning of each kind, and the assumptions of the last check.
  std::vector<Finding> warnings;
  std::vector<std::string> assumptions;
  bool asked_z3 = false;
  /// Whether some size hangs in calls above the family's max_bytes.
  bool hangs_in_large_calls = false;

 private:
  std::int32_t unchecked_from(std::int64_t least) const;
  std::optional<Result> check(std::int32_t level);
  /// Takes the work of a level from `budget`, if that has enough.
  bool affords(std::int32_t level, std::int64_t& budget) const;
  /// The refutation of a level that is as low as can be found in time.
  Result narrow_down(std::int32_t right, std::int32_t wrong, Result refutation);

  const Family& family_;
  const CheckOptions& options_;
  std::int32_t next_;
  /// The levels that a check has found right.
  std::set<std::int32_t> passed_;
};

}  // namespace chunkproof::family
