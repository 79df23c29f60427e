// A family's meaning as Z3 terms: which steps exist, in what order, on which cells, and in which FIFO positions.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "encodings/formula.hpp"
#include "ir/family/sites.hpp"

namespace chunkproof::encodings::family {

using Variables = std::vector<z3::expr>;

/// The values that floor(x / n) takes in each `x % n`, by the identity of that expression.
struct Quotients {
  std::int64_t least = 0;
  std::int64_t most = 0;
};
using QuotientTable = std::map<const void*, Quotients>;

/// A step site with terms for its variables.
struct Instance {
  const StepSite* site = nullptr;
  Variables variables;

  const FamilyStep& step() const { return *site->step; }
  Effects effects() const { return effects_of(site->step->type); }
  const z3::expr& rank() const { return variables[variable_r]; }
};

/// A chunk of one rank's memory. In place, the input is named as part of the output or the other way round.
struct Cell {
  Buffer storage;
  z3::expr index;
};

enum class End : std::uint8_t { sending, receiving };

/// The family is outside what linear arithmetic can say.
class Nonlinear : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Terms {
 public:
  /// `share` is how many chunks each rank has of a buffer that the ranks divide.
  Terms(Formula& formula, const Sites& sites, const QuotientTable& quotients, std::int64_t share);

  Formula& formula() { return formula_; }
  const Sites& sites() const { return sites_; }
  const Family& family() const { return sites_.family(); }
  const z3::expr& n() const { return n_; }
  std::int64_t share() const { return share_; }
  z3::expr number(std::int64_t value) { return formula_.context().int_val(value); }
  z3::expr truth(bool value) { return formula_.context().bool_val(value); }
  static z3::expr within(const z3::expr& value, const z3::expr& size) { return value >= 0 && value < size; }

  /// A new constant. If `bound` is given it is added there, for a quantifier, and not declared.
  z3::expr fresh(const std::string& name, z3::expr_vector* bound = nullptr);
  /// `known`, which starts with n, continued with new constants for the rest of the site's variables.
  Variables variables(const Site& site, Variables known, z3::expr_vector* bound = nullptr);
  Instance any(const StepSite& site) { return {&site, variables(site, {n_})}; }
  Instance on_rank(const StepSite& site, const z3::expr& rank, z3::expr_vector* bound = nullptr) {
    return {&site, variables(site, {n_, rank}, bound)};
  }
  Instance in_block_of(const Instance& other, const StepSite& site, z3::expr_vector* bound = nullptr);
  /// That no values of `bound` satisfy `claim`.
  static z3::expr none(const z3::expr_vector& bound, const z3::expr& claim);

  z3::expr value(const Expression& expression, const Variables& variables);
  z3::expr value(const Expression& in_n) { return value(in_n, {n_}); }
  z3::expr holds(const std::vector<Comparison>& guard, const Variables& variables);
  z3::expr in_loop(const Loop& loop, const Variables& variables, std::size_t variable);
  z3::expr exists(std::span<const Level> levels, const Variables& variables);
  z3::expr exists(const Instance& step) { return exists(step.site->levels, step.variables); }

  z3::expr same_block(const Instance& one, const Instance& other);
  /// In the program order of one block.
  z3::expr precedes(const Instance& earlier, const Instance& later, bool or_is = false);
  /// The steps that `waiter` names. Each may or may not exist.
  std::vector<Instance> awaited_by(const Instance& waiter);

  /// That the two blocks hold the two ends of one FIFO.
  z3::expr connects(const BlockSite& sender, const Variables& sending, const BlockSite& receiver,
                    const Variables& receiving);
  /// How many messages a block moves at one end. Throws Nonlinear.
  z3::expr messages(const BlockSite& block, const Variables& variables, End end);
  /// That `receive` takes the message which lies `lag` places before that of `send` in their FIFO. Throws Nonlinear.
  z3::expr meets(const Instance& send, const Instance& receive, int lag = 0);

  z3::expr size(Buffer buffer, const z3::expr& rank);
  Cell cell(Buffer buffer, const z3::expr& index, const z3::expr& rank);
  Cell cell(const Instance& step, const ChunkExpression& chunk) {
    return cell(chunk.buffer, value(chunk.index, step.variables), step.rank());
  }
  Buffer storage_of(Buffer buffer) const;

  /// Sees the model if there is one. It lives here so that the terms it holds do not outlive their formula.
  std::function<void(const z3::model&)> read_model;

 private:
  using Steps = std::span<const Entry<FamilyStep>>;

  /// The turns of one loop that are being counted. Its variable stands at 0 meanwhile.
  struct Turns {
    std::optional<std::size_t> variable;
    z3::expr first;
    z3::expr last;
  };

  Turns once() { return {std::nullopt, number(0), number(0)}; }
  z3::expr count(Steps entries, const Variables& variables, End end, const Turns& turns);
  z3::expr count_loop(const Entry<FamilyStep>& entry, Variables variables, End end, const z3::expr& last);
  z3::expr count_guarded(const Entry<FamilyStep>& entry, std::span<const Comparison> tests, const Variables& variables,
                         End end, const Turns& turns);
  z3::expr position(const Instance& step, End end);

  Formula& formula_;
  const Sites& sites_;
  const QuotientTable& quotients_;
  std::int64_t share_;
  z3::expr n_;
  std::size_t made_ = 0;
};

inline z3::expr smaller(const z3::expr& one, const z3::expr& other) {
  return z3::ite(one < other, one, other);
}
inline z3::expr larger(const z3::expr& one, const z3::expr& other) {
  return z3::ite(one < other, other, one);
}

inline const std::optional<Expression>& peer_of(const FamilyBlock& block, End end) {
  return end == End::sending ? block.send_peer : block.receive_peer;
}

}  // namespace chunkproof::encodings::family
