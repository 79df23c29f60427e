// The three obligations, for an engine to decide.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "analysis/race_scan.hpp"
#include "analysis/values.hpp"
#include "check/model.hpp"
#include "core/findings.hpp"
#include "core/options.hpp"
#include "ir/case.hpp"
#include "ir/query_log.hpp"

namespace chunkproof::check {

/// That a value is a given sum.
struct Claim {
  analysis::ValueId found;
  Terms expected;
};

class Prover {
 public:
  virtual ~Prover() = default;

  /// Among its edges and its holds.
  virtual bool has_cycle(const Case& lowered) = 0;
  /// Needs a graph without cycles.
  virtual analysis::RaceScan find_races(const EventGraph& graph, const Linearization& linearization) = 0;
  /// Called on each race that is shown.
  virtual void confirm_race(const EventGraph& graph, const Linearization& linearization, Conflict race) = 0;

  /// For each of `count` claims, whether it is false. They are made on demand, since all at once can be large.
  virtual std::vector<bool> refute(const analysis::Values& values, std::size_t count,
                                   const std::function<Claim(std::size_t)>& claim) = 0;
};

/// Judges the outputs of one case, which every run leaves alike, and gives what it has held them to.
using OutputJudge = std::function<Specification(const Model&, Prover&, Findings&)>;

/// Z3 answers. Where the native result differs, that is an internal error.
std::unique_ptr<Prover> make_smt_prover(QueryLog& queries, unsigned jobs);

/// Topological order, reachability and exact flattening answer.
std::unique_ptr<Prover> make_graph_prover();

}  // namespace chunkproof::check
