// A schedule with the rank count n left open. Every step moves one chunk.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/collective.hpp"
#include "core/step_types.hpp"
#include "core/steps.hpp"
#include "ir/family/expression.hpp"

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
  /// In the file, such as $.blocks[0].steps[1].
  std::string path;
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
  /// Only those that the type uses mean anything.
  ChunkExpression src;
  ChunkExpression dst;
  /// Empty if nothing refers to the step.
  std::string name;
  std::vector<Dependency> after;
};

struct FamilyBlock {
  /// There if a step of the block needs it.
  std::optional<Expression> send_peer;
  std::optional<Expression> receive_peer;
  Expression channel;
  std::vector<Entry<FamilyStep>> steps;
};

struct Family {
  std::string name;
  Collective collective = Collective::allreduce;
  Placement placement = Placement::in_place;
  Protocol protocol = Protocol::simple;
  std::int32_t min_ranks = 2;
  /// These four mention only n. `chunks` is one replica's nchunksperloop.
  Guard sizes;
  Expression root;
  Expression chunks;
  Expression scratch;
  /// Replica j uses chunk c*replicas+j for the family's chunk c, and channels of its own.
  std::int32_t replicas = 1;
  std::vector<Entry<FamilyBlock>> blocks;

  bool has_size(std::int64_t ranks) const { return ranks >= min_ranks && holds(sizes, {&ranks, 1}); }
  std::string sizes_text() const { return guard_text(sizes, std::vector<std::string>{"n"}); }
};

}  // namespace chunkproof::inline ir
