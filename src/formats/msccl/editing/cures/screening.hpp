// What the searches for a cure share. Each screens its guesses on numbers, and offers only those that pass.
#pragma once

#include "formats/msccl/editing/cures/rewind.hpp"
#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {

struct Screening {
  /// What a pass over the schedule costs, in dry runs.
  static constexpr std::size_t cost_of_step_graph = 3;
  static constexpr std::size_t cost_of_rewind = 4;

  /// Whether the search that calls this should stop.
  bool is_over() const { return sink.is_over() || sink.has_cure(); }
  /// Both count their work.
  std::optional<StepGraph> step_graph_of(const Schedule& variant, std::span<const StepRef> blanks = {}) const;
  /// The last placement in which the step graph goes wrong; null if there is none.
  const Marks* wrong_placement(const StepGraph& graph) const;
  /// Whether a schedule with the same blocks ends, and with the right outputs.
  bool is_right(const Schedule& variant) const;

  /// Whether `changed` may stand in place of `step`, as far as the bounds and the loaders go.
  bool admits(Rank rank, const Step& step, const Step& changed) const;
  /// Offers those that leave the schedule most regular first.
  void offer_rivals(std::vector<Edit> cures) const;

  const Schedule& schedule;
  const BlockLinks& links;
  std::vector<Marks> placements;
  RemedySink& sink;
};

/// A run that goes wrong.
struct Evidence {
  Evidence(const Marks& wrong, StepGraph run);

  const Marks& marks;
  StepGraph graph;
  /// The turns of the steps that have to do with a wrong output.
  std::vector<std::size_t> implicated;
  /// Those steps, and whether each computes something in vain.
  std::map<StepRef, bool> suspects;
};

/// Another type or operand for one step, its removal, or the exchange of its place or operands with the next.
void cure_one_step(const Screening& screening, const Evidence& evidence);
void cure_exchanged_operands(const Screening& screening, const Evidence& evidence);
/// One change of all the steps that are alike in their type or their place.
void cure_repeated_slip(const Screening& screening, const Evidence& evidence);

/// Whether a block is empty, or shorter than that with its id on most ranks.
bool is_shorter_than_fellows(const Schedule& schedule, StepRef ref);

/// How many more messages the other end of a block's connection has than the block.
struct Shortfall {
  std::ptrdiff_t sends = 0;
  std::ptrdiff_t receives = 0;
};
/// The blocks that have one.
std::map<StepRef, Shortfall> shortfalls(const Screening& screening);
/// A new step in the blocks that lack a message, or else a type or a removal that evens the ends out.
void cure_shortfalls(const Screening& screening, const std::map<StepRef, Shortfall>& blocks);
/// Both try the likeliest places, from the `first` to before the `last`. `evidence` is null if the schedule hangs.
void cure_missing_local_step(const Screening& screening, const Evidence* evidence, std::size_t first, std::size_t last);
void cure_missing_transfer(const Screening& screening, const Evidence* evidence, std::size_t first, std::size_t last);

/// The log-likelihood of the traits on `ranks` under their own frequencies, up to a term that depends on the number of
/// steps alone. `links` is for the schedule's blocks.
double regularity(const Schedule& schedule, const BlockLinks& links, const std::set<Rank>& ranks);

}  // namespace chunkproof::msccl
