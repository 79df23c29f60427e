// Tells for any change of one step, without running anything again, whether it makes the outputs right.
//
// Each cell starts with a random number, and each output has a random weight. The weighted sum of the outputs' errors,
// modulo 2^64, is then all but sure to be 0 only if all are right. Steps only copy and add, so at every moment that sum
// is linear in the cells, and one pass backwards gives its coefficients, as in reverse-mode differentiation. A guess
// then costs as much as its step has chunks. This only guides a search, and proves nothing.
#pragma once

#include "core/specification.hpp"
#include "formats/msccl/step_graph.hpp"

namespace chunkproof::msccl {

/// A collective in numbers, under one placement.
struct Marks {
  struct Output {
    CellId cell;
    std::uint64_t mark = 0;
    std::uint64_t weight = 0;
  };

  Marks(Layout placed, const Specification& specification);

  /// 0 if the step graph leaves every output right. An operand that is out of bounds counts as absent.
  std::uint64_t error_of(const StepGraph& graph) const;

  Layout layout;
  std::vector<std::uint64_t> at_launch;
  std::vector<Output> outputs;
};

/// The outputs that a value goes into.
struct Destiny {
  /// The sums of their weights, of the weights of the wrong ones, and of their weighted errors.
  std::uint64_t weight = 0;
  std::uint64_t wrong_weight = 0;
  std::uint64_t error = 0;

  void add(const Destiny& other) {
    weight += other.weight;
    wrong_weight += other.wrong_weight;
    error += other.error;
  }
  bool is_all_wrong() const { return weight != 0 && weight == wrong_weight; }
};

/// The cells, and after them the wires, at one step.
struct Moment {
  /// Before the step.
  std::vector<std::uint64_t> marks;
  /// After it.
  std::vector<Destiny> destinies;
};

/// Runs a step graph, and then goes through it backwards. Keeps references to both arguments.
class Rewind {
 public:
  Rewind(const Marks& marks, const StepGraph& graph);

  std::uint64_t error() const { return error_; }
  /// Goes to the last step, or to the one before the current. False if there is none.
  bool step_back();

  /// The rest is about the current step.
  std::size_t turn() const { return turn_; }
  const WholeStep& whole() const { return whole_; }
  const Moment& moment() const { return moment_; }
  /// Whether the outputs are right with `changed` in its place. That must be in bounds, and have the same messages.
  bool is_mended_by(const WholeStep& changed) const { return error_ - own_share_ + share_of(changed) == 0; }
  /// Whether it works in vain or for a wrong output, or a chunk that it names goes only into wrong ones.
  bool is_implicated() const;
  /// Whether a chunk that it stores, or else one that it sends, goes into no output.
  bool is_in_vain() const;

 private:
  Destiny destiny_of(const WholeStep& whole, std::int32_t lane) const;
  std::uint64_t share_of(const WholeStep& whole) const;
  void pass_destinies_back();

  const Layout& layout_;
  const StepGraph& graph_;
  Moment moment_;
  /// What the stores have overwritten, in their order.
  std::vector<std::uint64_t> overwritten_;
  std::vector<Destiny> lanes_;
  std::uint64_t error_ = 0;
  std::size_t turn_;
  WholeStep whole_;
  std::uint64_t own_share_ = 0;
};

}  // namespace chunkproof::msccl
