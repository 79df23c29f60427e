// The three obligations, for an engine to decide.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/race_scan.hpp"
#include "analysis/values.hpp"
#include "core/options.hpp"

namespace chunkproof {

/// That a value is a given sum.
struct Claim {
  ValueId found;
  Sum expected;
};

class Prover {
 public:
  virtual ~Prover() = default;

  /// `witness` is a run of `edges`, taken as far as it goes.
  virtual bool has_cycle(const Precedence& edges, const Witness& witness) = 0;

  /// Needs a graph without cycles.
  virtual RaceScan find_races(const EventGraph& graph, const Witness& witness) = 0;
  /// Called on each race that is shown.
  virtual void confirm_race(const EventGraph& graph, const Witness& witness, Conflict race) = 0;

  /// For each of `count` claims, whether it is false. They are made on demand, since all at once can be large.
  virtual std::vector<bool> refute(const Values& values, std::size_t count,
                                   const std::function<Claim(std::size_t)>& claim) = 0;
};

/// Z3 answers. Where the native result differs, that is an internal error.
std::unique_ptr<Prover> make_smt_prover(const CheckOptions& options, const Deadline& deadline);

/// Topological order, reachability and exact flattening answer.
std::unique_ptr<Prover> make_graph_prover(const Deadline& deadline);

}  // namespace chunkproof
