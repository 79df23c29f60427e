// What the encodings share: a Z3 context, a solver with limits, and the same formula as commented SMT-LIB.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <z3++.h>

#include "encodings/solver.hpp"

namespace chunkproof::encodings {

/// A context costs more to make than most queries cost to solve, so one check or one proof keeps its used ones here.
/// Which model Z3 picks, and with what effort, depends on the queries that a context has seen.
class ContextPool {
 public:
  /// Null if there is no spare.
  std::unique_ptr<z3::context> take();
  void give_back(std::unique_ptr<z3::context> context);

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<z3::context>> spares_;
};

/// In a formula that can be large, terms are never assigned to. In Z3 4.8.12 a move assignment leaks the old term, and
/// a context with leaks takes longer to destroy than it took to fill.
class Formula {
 public:
  /// `differences` are integers that are only compared with one another. `powers` are integers with division by
  /// constants, and with the many cases that the laws of powers of two bring.
  enum class Logic : std::uint8_t { booleans, integers, quantified, powers, differences, small_integers };

  /// For `effort`, see find_hang; 0 is no limit. Without a pool, the formula has a context of its own.
  Formula(Logic logic, const SolverCall& call, unsigned effort = 0, ContextPool* pool = nullptr);
  ~Formula();
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  z3::context& context() { return *context_; }

  z3::expr boolean(std::string_view prefix, std::size_t index);
  /// Needs a name that it has not been given before, since Z3 would take the two for one constant.
  z3::expr integer(const std::string& name);
  /// Constants named `prefix`0, `prefix`1 and so on.
  std::vector<z3::expr> booleans(std::string_view prefix, std::size_t count) {
    return constants(prefix, count, context_->bool_sort());
  }
  std::vector<z3::expr> integers(std::string_view prefix, std::size_t count) {
    return constants(prefix, count, context_->int_sort());
  }

  z3::expr any_of(std::span<const z3::expr> choices);
  z3::expr all_of(std::span<const z3::expr> facts);
  z3::expr sum_of(const LocalSum& sum, const std::vector<z3::expr>& values);

  void comment(std::string_view text);
  void require(const z3::expr& fact);

  /// Unknown if the effort runs out. Throws Undecided if Z3 gives up for another reason.
  Status check();
  /// `decode` reads the model, if there is one.
  template <class Decode>
  auto solve(Decode&& decode) -> Answer<decltype(decode())> {
    const Status status = check();
    return {status, status == Status::sat ? decode() : decltype(decode())()};
  }
  /// What is declared and required after a `push` holds until its `pop`.
  void push();
  void pop();
  z3::model model() { return solver_->get_model(); }

 private:
  z3::expr constant(const std::string& name, const z3::sort& sort);
  std::vector<z3::expr> constants(std::string_view prefix, std::size_t count, const z3::sort& sort);

  std::unique_ptr<z3::context> context_;
  std::optional<z3::solver> solver_;
  ContextPool* pool_;
  Logic logic_;
  const SolverCall& call_;
  unsigned effort_;
  std::string text_;
  /// The length of `text_` at each open `push`.
  std::vector<std::size_t> pushed_;
  std::set<std::string> integer_names_;
};

}  // namespace chunkproof::encodings
