// A family's blocks and steps as they stand in its text, each with the loops and guards around it.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "ir/family/family.hpp"

namespace chunkproof::inline ir {

/// One entry on the way down to a block or step.
struct Level {
  const Loop* loop = nullptr;
  const Guard* guard = nullptr;
  /// Among its siblings.
  std::size_t position = 0;
};

struct Site {
  std::string path;
  /// Outermost first. A step's begin with those of its block.
  std::vector<Level> levels;
  std::vector<std::string> variables;
  /// The variables before this one are those of the rank.
  std::size_t first_loop = 0;
};

struct BlockSite : Site {
  const FamilyBlock* block = nullptr;
};

/// A step with a count is a site of its lanes: it has one more loop, the innermost, and `step` moves one chunk in it.
struct StepSite : Site {
  const FamilyStep* step = nullptr;
  const FamilyStep* written = nullptr;
  std::size_t block = 0;
  std::size_t index = 0;

  bool has_lanes() const { return written->count.has_value(); }
};

class Sites {
 public:
  /// Keeps one replica.
  explicit Sites(Family family);
  Sites(const Sites&) = delete;
  Sites& operator=(const Sites&) = delete;

  const Family& family() const { return family_; }
  /// Outside all blocks.
  Site top() const { return {"$", {}, family_.rank_variables(), family_.rank_variables().size()}; }
  const std::vector<BlockSite>& blocks() const { return blocks_; }
  const std::vector<StepSite>& steps() const { return steps_; }
  /// Whether a step's existence, peers or operands depend on a power of two or xor.
  bool has_powers() const { return has_powers_; }

 private:
  struct Lanes {
    Loop loop;
    Guard always;
    FamilyStep step;
  };

  void add_lanes(StepSite& site);
  bool find_powers() const;

  Family family_;
  std::vector<BlockSite> blocks_;
  std::vector<StepSite> steps_;
  std::deque<Lanes> lanes_;
  bool has_powers_ = false;
};

/// The parts of `expression` that are not linear, inner ones first.
void collect_nonlinear_parts(const Expression& expression, std::vector<Expression>& parts);

/// The bounds and guards that decide where a site has instances.
std::vector<Expression> domain_expressions(const Site& site);

}  // namespace chunkproof::inline ir
