// A schedule with the rank count n left open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/collective.hpp"
#include "core/steps.hpp"
#include "ir/family/expression.hpp"
#include "ir/step_types.hpp"

namespace chunkproof::inline ir {

/// Inclusive, and empty if `to` is below `from`.
struct Loop {
  std::string variable;
  Expression from;
  Expression to;
};

/// An entry of a list of blocks or steps: one leaf or a list of further entries, taken for each turn of `loop`
/// in which `guard` holds. The guard and the content see the loop's variable.
template <class Leaf>
struct Entry {
  /// In the file, such as $.blocks[0].steps[1]. An entry that was not read from a file has only the $.
  std::string path = "$";
  std::optional<Loop> loop;
  Guard guard;
  std::optional<Leaf> leaf;
  std::vector<Entry> body;
};

struct ChunkExpression {
  Buffer buffer = Buffer::input;
  Expression index;
};

/// A wait for the steps of the same rank that have this name and these values of their loop variables, outermost
/// first. Where no such step exists, there is no wait.
struct Dependency {
  /// One value, or an inclusive range.
  struct Turns {
    Expression from;
    std::optional<Expression> to;
  };

  std::string name;
  std::vector<Turns> turns;
};

struct FamilyStep {
  /// Never nop or ra.
  StepType type = StepType::s;
  /// An operand that the type does not use means nothing.
  ChunkExpression src;
  ChunkExpression dst;
  /// Nothing for one chunk. Where it is below 1, there is no step.
  std::optional<Expression> count;
  /// Empty if nothing refers to the step.
  std::string name;
  std::vector<Dependency> after;

  Effects effects() const { return effects_of(type); }
  /// The indices of the operands that its type uses, src first.
  std::vector<Expression> indices() const;
  /// Those, and then the turns that it waits for.
  std::vector<Expression> expressions() const;
};

struct FamilyBlock {
  /// A peer may be missing only if no step of the block needs it.
  std::optional<Expression> send_peer;
  std::optional<Expression> receive_peer;
  Expression channel;
  std::vector<Entry<FamilyStep>> steps;

  std::vector<Expression> expressions() const {
    return {send_peer.value_or(Expression()), receive_peer.value_or(Expression()), channel};
  }
};

/// One way in which ranks are counted, such as nodes, or the GPUs in a node.
struct Dimension {
  std::string size = "n";
  std::string index = "r";
  std::int32_t least = 2;
};

/// The extent of each dimension, outermost first.
struct Size {
  // NOLINTNEXTLINE(google-explicit-constructor): with one dimension, a size is its rank count
  Size(std::int32_t ranks) : extents{ranks} {}
  explicit Size(std::vector<std::int32_t> all) : extents(std::move(all)) {}

  auto operator<=>(const Size&) const = default;
  /// The product of the extents, cut to 2^30.
  std::int32_t ranks() const;
  /// The variables that a rank has outside all loops.
  std::vector<std::int64_t> variables(std::int32_t rank = 0) const;

  std::vector<std::int32_t> extents;
};

struct Family {
  /// Finite, because msccl never selects a file whose maxBytes is 0.
  static constexpr std::uint64_t largest_call = std::uint64_t{1} << 40;

  std::string name;
  Collective collective = Collective::allreduce;
  Placement placement = Placement::in_place;
  Protocol protocol = Protocol::simple;
  std::uint64_t max_bytes = largest_call;
  std::vector<Dimension> dimensions{1};
  /// A condition on the sizes that the family has. It, `root`, `chunks` and `scratch` mention no rank.
  Guard sizes;
  Expression root;
  /// Whether the text counts ranks from the root, which is 0 until another is chosen. A Broadcast or Reduce at another
  /// root only renames the ranks, so the proof for 0 holds for all.
  bool is_root_open = false;
  Expression chunks;
  Expression scratch;
  /// Replica j uses chunk c*replicas+j for the family's chunk c, and channels of its own.
  std::int32_t replicas = 1;
  /// Whether a step has a count. Its chunks lie side by side, which leaves no room for replicas.
  bool has_counts = false;
  std::vector<Entry<FamilyBlock>> blocks;

  /// The names of the variables outside all loops: the size and the index of each dimension.
  std::vector<std::string> rank_variables() const;
  std::int32_t min_ranks() const;
  bool has_size(const Size& size) const;
  /// The sizes whose extents add up to `level`. Proofs and checks go through the sizes level by level.
  std::vector<Size> sizes_at(std::int32_t level) const;
  /// The sizes that have this many ranks.
  std::vector<Size> sizes_with(std::int32_t ranks) const;

  /// "n", or "nodes+gpus".
  std::string level_name() const;
  /// "n = 12", or "nodes = 3 and gpus = 4".
  std::string size_text(const Size& size) const;
  /// "n >= 2", or "nodes >= 2" and "gpus >= 4".
  std::vector<std::string> least_extents_text() const;
  /// What a size must meet besides having min_ranks(). Empty if nothing.
  std::string sizes_text() const;
};

}  // namespace chunkproof::inline ir
