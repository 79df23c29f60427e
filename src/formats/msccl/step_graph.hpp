// The steps of a schedule in the order of one run, a whole step at a time and with unbounded FIFOs. It needs no event
// graph, so it is cheap enough to be made anew for each guess, also of a schedule that lacks a step. Repairs, passes
// and the guesses about families go by it. No proof does.
#pragma once

#include <span>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// A step in its turn.
struct WholeStep {
  StepRef ref;
  Effects effects;
  Operand src;
  Operand dst;
  std::int32_t lanes = 0;
  /// The wires on which its first chunk leaves and arrives. Each chunk of each message has one.
  std::size_t sent = 0;
  std::size_t received = 0;

  /// `step` in this turn.
  WholeStep with(const Step& step) const {
    return {ref, step.effects(), step.src, step.dst, step.lanes(), sent, received};
  }
};

struct StepGraph {
  std::vector<WholeStep> steps;
  std::size_t wires = 0;
};

/// Needs ids that count up from 0, and at most one block on each end of a connection.
class BlockLinks {
 public:
  explicit BlockLinks(const Schedule& schedule);

  /// `variant` has the schedule's blocks, with any steps. Nothing if it hangs.
  ///
  /// The steps at `blanks` pass their messages and touch no memory. Each runs as late as it can, which is right
  /// whatever it should have waited for.
  std::optional<StepGraph> step_graph_of(const Schedule& variant, std::span<const StepRef> blanks = {}) const;

  /// The block at the other end of a block's connection, named by its step 0.
  std::optional<StepRef> receiver_of(StepRef block) const { return receivers_[number_of(block)]; }
  std::optional<StepRef> sender_of(StepRef block) const { return senders_[number_of(block)]; }
  const std::vector<StepRef>& blocks() const { return blocks_; }
  std::size_t number_of(StepRef block) const { return first_blocks_[block.rank.index()] + block.block.index(); }

 private:
  std::vector<StepRef> blocks_;
  std::vector<std::size_t> first_blocks_;
  std::vector<std::optional<StepRef>> receivers_;
  std::vector<std::optional<StepRef>> senders_;
};

/// For a schedule that can run to its end.
StepGraph step_graph_of(const Schedule& schedule);
/// The same steps, each by its number when all are counted by rank, block and position.
std::vector<std::size_t> step_order(const Schedule& schedule);

/// The uses of some cells so far in a run. Those who use them have numbers.
class CellUses {
 public:
  struct Use {
    std::size_t user = 0;
    bool writes = false;
  };

  explicit CellUses(std::size_t cells) : cells_(cells) {}
  std::optional<std::size_t> writer(std::size_t cell) const { return cells_[cell].writer; }
  /// Records a use, and gives those of other users that it must directly follow, the write first.
  std::vector<Use> add(std::size_t cell, Use use);

 private:
  struct Cell {
    std::optional<std::size_t> writer;
    std::vector<std::size_t> readers;
  };

  std::vector<Cell> cells_;
};

}  // namespace chunkproof::msccl
