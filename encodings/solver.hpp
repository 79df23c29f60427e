// The door to Z3. No header outside this folder sees a Z3 type.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/options.hpp"
#include "ir/queries.hpp"
#include "support/error.hpp"

namespace chunkproof::encodings {

class ContextPool;

/// For the queries of one check.
std::shared_ptr<ContextPool> make_context_pool();

struct SolverCall {
  /// If given, receives the query as an SMT-LIB script that states the answer found.
  std::string* script = nullptr;
  /// If given, the small queries reuse these.
  ContextPool* contexts = nullptr;
};

/// The record of what one check asks of Z3.
class QueryLog {
 public:
  QueryLog(const CheckOptions& options, std::shared_ptr<ContextPool> contexts)
      : options_(options), contexts_(std::move(contexts)) {}

  /// Gives what `question(const SolverCall&)` does, and keeps its script under `name`.
  template <class Question>
  auto ask(const char* name, Question&& question) {
    std::string script;
    auto answer = question(call(&script));
    keep(name, script);
    return answer;
  }

  /// The two halves of `ask`. `script` stays empty unless the caller of the check wants the queries.
  SolverCall call(std::string* script) {
    is_empty_ = false;
    return {options_.on_query ? script : nullptr, contexts_.get()};
  }
  void keep(const char* name, const std::string& script) {
    if (!script.empty()) options_.on_query(fmt::format("{}-{}", name, ++kept_[name]), script);
  }

  bool is_empty() const { return is_empty_; }

 private:
  const CheckOptions& options_;
  std::shared_ptr<ContextPool> contexts_;
  std::map<std::string, std::size_t> kept_;
  bool is_empty_ = true;
};

enum class Status : std::uint8_t { sat, unsat, unknown };

/// Each query asks for something that goes wrong, so unsat is the proof. Unknown means that the query's effort is
/// spent; when time runs out, a query throws Undecided. Any number of threads may ask at once.
template <class Model>
struct Answer {
  Status status = Status::unknown;
  /// Only for sat.
  Model model;

  /// Throws Undecided for unknown, which thus never passes for either.
  bool is_sat(const char* if_unknown = "Z3 gave no answer") const {
    if (status == Status::unknown) throw Undecided(if_unknown);
    return status == Status::sat;
  }
};

/// Some of a query's events; for a run, in order.
using Events = std::vector<std::uint32_t>;

/// A set in which each event waits for another.
Answer<Events> find_stuck_events(const CycleQuery& query, const SolverCall& call);

/// Whether some pair can happen in the wrong order.
Answer<std::monostate> find_unordered_pair(const RaceQuery& query, const SolverCall& call);

/// Whether some inputs make the value differ from the expected sum.
Answer<std::monostate> find_other_sum(const SumQuery& query, const SolverCall& call);

/// A run's beginning. `effort` is in Z3's own resource units, so that giving up does not depend on the machine.
Answer<Events> find_hang(const HangQuery& query, unsigned effort, const SolverCall& call);
Answer<Events> find_order(const OrderQuery& query, unsigned effort, const SolverCall& call);

/// A complete run: any, one that goes wrong, or one that leaves every output right for one random choice of inputs.
/// The second needs a query that has a run.
Answer<Events> find_run(const RunQuery& query, unsigned effort, const SolverCall& call);
Answer<Events> find_wrong_run(const RunQuery& query, unsigned effort, const SolverCall& call);
Answer<Events> find_right_run(const RunQuery& query, unsigned effort, const SolverCall& call);

/// By the state equation, which is far quicker than a search for a run. True only if no run hangs.
bool counts_rule_out(const HangQuery& query, unsigned effort, const SolverCall& call);
/// True only if no run has one of the orders.
bool counts_rule_out(const OrderQuery& query, unsigned effort, const SolverCall& call);

}  // namespace chunkproof::encodings
