#include <map>

#include "analysis/slices.hpp"
#include "check/prover.hpp"
#include "encodings/solver.hpp"
#include "support/parallel.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {
namespace {

/// A second thread needs a Z3 context of its own, which takes longer to make than this much takes to solve.
constexpr std::size_t least_size_for_threads = 4000;

std::size_t size_of(const CycleQuery& query) {
  return query.graph.size();
}
std::size_t size_of(const RaceQuery& query) {
  return query.graph.size();
}
std::size_t size_of(const SumQuery& query) {
  return query.unknowns + query.additions.size();
}

/// Asks Z3 each distinct query once. Queries are the same only if they are equal in full.
template <class Query, class Model = std::monostate>
class Questions {
 public:
  using Answer = encodings::Answer<Model>;
  using Encoding = Answer (*)(const Query&, const SolverCall&);

  Questions(const char* name, Encoding encoding) : name_(name), encoding_(encoding) {}

  /// Where the answer will be once ask_all has run.
  const Answer* add(Query query) {
    const auto [entry, is_new] = answers_.try_emplace(std::move(query));
    if (is_new) unasked_.push_back(&*entry);
    return &entry->second;
  }

  void ask_all(QueryLog& queries, unsigned jobs) {
    std::size_t size = 0;
    std::vector<std::string> scripts(unasked_.size());
    std::vector<SolverCall> calls;
    for (const auto* entry : unasked_) {
      size += size_of(entry->first);
      calls.push_back(queries.call(&scripts[calls.size()]));
    }
    parallel_for(unasked_.size(), size < least_size_for_threads ? 1 : jobs,
                 [&](std::size_t index) { unasked_[index]->second = encoding_(unasked_[index]->first, calls[index]); });
    for (const std::string& script : scripts) queries.keep(name_, script);
    unasked_.clear();
  }

 private:
  const char* name_;
  Encoding encoding_;
  std::map<Query, Answer> answers_;
  std::vector<std::pair<const Query, Answer>*> unasked_;
};

class SmtProver : public Prover {
 public:
  SmtProver(QueryLog& queries, unsigned jobs) : queries_(queries), jobs_(jobs) {}

  bool has_cycle(const Case& lowered) override {
    const Linearization& linearization = lowered.run_with_holds();
    const Precedence edges = analysis::within_calls(lowered.graph, with_arcs(lowered.graph.edges, lowered.holds));
    std::vector<analysis::Slice<CycleQuery>> slices = analysis::cycle_slices(edges);
    std::vector<const encodings::Answer<encodings::Events>*> answers;
    answers.reserve(slices.size());
    for (analysis::Slice<CycleQuery>& slice : slices) answers.push_back(cycles_.add(std::move(slice.query)));
    cycles_.ask_all(queries_, jobs_);

    bool is_stuck = false;
    for (std::size_t slice = 0; slice < slices.size(); ++slice) {
      if (!answers[slice]->is_sat()) continue;
      is_stuck = true;
      for (const std::uint32_t stuck : answers[slice]->model) {
        ensure(!linearization.reaches(slices[slice].events[stuck]), "no run reaches an event that Z3 finds stuck");
      }
    }
    ensure(is_stuck || linearization.is_complete(), "a graph in which Z3 finds nothing stuck runs to its end");
    return is_stuck;
  }

  analysis::RaceScan find_races(const EventGraph& graph, const Linearization& linearization) override {
    std::vector<const encodings::Answer<std::monostate>*> answers;
    analysis::RaceScan scan = analysis::scan_for_races(graph, linearization, [&](const analysis::OrderedBatch& batch) {
      answers.push_back(races_.add(race_slice(graph, batch)));
    });
    races_.ask_all(queries_, jobs_);
    for (const auto* reversed : answers)
      ensure(!reversed->is_sat(), "Z3 finds no race between accesses that a path orders");
    return scan;
  }

  void confirm_race(const EventGraph& graph, const Linearization& linearization, Conflict race) override {
    const auto* reversed = races_.add(analysis::race_slice(graph, linearization, race));
    races_.ask_all(queries_, jobs_);
    ensure(reversed->is_sat(), "Z3 finds a race between accesses that no path orders");
  }

  std::vector<bool> refute(const analysis::Values& values, std::size_t count,
                           const std::function<Claim(std::size_t)>& claim) override {
    std::vector<const encodings::Answer<std::monostate>*> answers;
    for (std::size_t index = 0; index < count; ++index) {
      check_time();
      const Claim next = claim(index);
      answers.push_back(sums_.add(sum_slice(values, next.found, next.expected)));
    }
    sums_.ask_all(queries_, jobs_);
    std::vector<bool> refuted(count);
    for (std::size_t index = 0; index < count; ++index) refuted[index] = answers[index]->is_sat();
    return refuted;
  }

 private:
  QueryLog& queries_;
  unsigned jobs_;
  Questions<CycleQuery, encodings::Events> cycles_{"cycle", encodings::find_stuck_events};
  Questions<RaceQuery> races_{"race", encodings::find_unordered_pair};
  Questions<SumQuery> sums_{"sum", encodings::find_other_sum};
};

}  // namespace

std::unique_ptr<Prover> make_smt_prover(QueryLog& queries, unsigned jobs) {
  return std::make_unique<SmtProver>(queries, jobs);
}

}  // namespace chunkproof::check
