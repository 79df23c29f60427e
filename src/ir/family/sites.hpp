// A family's blocks and steps as they stand in its text, each with the loops and guards around it.
#pragma once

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

struct StepSite : Site {
  const FamilyStep* step = nullptr;
  std::size_t block = 0;
  std::size_t index = 0;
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

 private:
  Family family_;
  std::vector<BlockSite> blocks_;
  std::vector<StepSite> steps_;
};

/// The parts of `expression` that are not linear: each remainder, quotient, min and max, inner ones first.
void collect_nonlinear_parts(const Expression& expression, std::vector<Expression>& parts);

/// The bounds and guards that decide where a site has instances.
std::vector<Expression> domain_expressions(const Site& site);

}  // namespace chunkproof::inline ir
