// What a stage leaves in its outputs, in a form that outlives its event graph.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "core/findings.hpp"
#include "obligations/model.hpp"
#include "obligations/obligations.hpp"

namespace chunkproof::equiv {

using ContentId = Id<struct ContentTag>;
using TreeId = Id<struct TreeTag>;

/// Numbers reduction trees across stages. A leaf is an input's rank and its distance from the output as a fraction
/// of the buffer, so a tree keeps its number when chunks are split.
class Trees {
 public:
  TreeId leaf(Rank rank, std::int64_t distance, std::int64_t chunks);
  TreeId sum(TreeId one, TreeId other);

 private:
  TreeId number(const std::array<std::int64_t, 3>& key) { return known_.try_emplace(key, known_.size()).first->second; }

  std::map<std::array<std::int64_t, 3>, TreeId> known_;
};

struct Outputs {
  struct Contribution {
    InputChunk input;
    std::uint64_t times = 1;
  };
  struct Content {
    std::vector<Contribution> sum;
    TreeId tree;
  };

  Layout layout;
  /// In the largest buffer. Stages are compared by position within that.
  std::int64_t chunks = 0;
  std::vector<Content> contents;
  /// By rank and chunk. Nothing where the output is undefined, or free under the model's specification.
  std::vector<std::vector<Maybe<ContentId>>> held;

  /// Calls `visit(chunk, content)` on each held chunk of `rank` that overlaps `other_chunk` of a stage with
  /// `other_chunks`.
  template <class Visitor>
  void for_each_overlap(Rank rank, std::int64_t other_chunk, std::int64_t other_chunks, Visitor&& visit) const {
    for (std::int64_t chunk = other_chunk * chunks / other_chunks; chunk * other_chunks < (other_chunk + 1) * chunks;
         ++chunk) {
      if (const Maybe<ContentId> content = held[rank.index()][static_cast<std::size_t>(chunk)]) visit(chunk, *content);
    }
  }
};

/// Throws Undecided if a count is too large to be exact.
Outputs outputs_of(const obligations::Model& model, Trees& trees);

// Holds one stage to the outputs of another, which may split its buffers differently.
//
// A step moves whole chunks, so every part of an output comes from the same distance away in each input. Two stages
// therefore agree on a common refinement exactly when every two chunks that overlap take the same inputs from the
// same distances.

/// Reports where the model's outputs differ from those that `wanted` holds, and gives what it has held them to. `own`
/// is the model's. Throws InputError if the two have buffers of different proportions.
Specification compare_outputs(const Outputs& wanted, const obligations::Model& model, const Outputs& own,
                              obligations::Obligations& engine, Findings& findings);

/// Notes outputs that `own` adds up in another tree than `before` does.
void note_changed_trees(const Outputs& before, const Outputs& own, const std::string& names, Findings& findings);

}  // namespace chunkproof::equiv
