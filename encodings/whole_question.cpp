// The whole question at once, which is the definition of a right schedule: it assumes nothing about races.
#include "encodings/times.hpp"
#include "support/lists.hpp"
#include "support/random.hpp"

namespace chunkproof::encodings {
namespace {

class Runs {
 public:
  Runs(const RunQuery& query, unsigned effort, const SolverCall& call)
      : query_(query), formula_(Formula::Logic::integers, call, effort) {
    formula_.comment("The whole question.");
    time_ = times_along(formula_, query.graph);
    for (const LocalCounter& counter : query.counters) require_counting(formula_, counter, time_, std::nullopt);
  }

  Formula& formula() { return formula_; }

  void require_wrong_output() {
    require_values();
    formula_.comment("Some output differs from its specified sum.");
    auto wrong = transformed(query_.outputs, [&](const RunQuery::Output& output) { return !is_right(output); });
    if (!query_.pairs.empty()) formula_.comment("Or two conflicting accesses come the other way round.");
    for (const auto& [earlier, later] : query_.pairs) wrong.push_back(time_[later] < time_[earlier]);
    formula_.require(formula_.any_of(wrong));
  }

  /// With unknown inputs, Z3 would choose those that make any run right.
  void require_right_outputs() {
    require_values();
    Random random(0);
    for (const z3::expr& input : initial_) formula_.require(input == random.between(1, 1 << 30));
    for (const RunQuery::Output& output : query_.outputs) formula_.require(is_right(output));
  }

  Answer<Events> solve() {
    return formula_.solve([&] { return order_of(formula_, time_, std::nullopt); });
  }

 private:
  void require_values() {
    formula_.comment("valueK: what event K reads or computes. initialK, finalK: cell K at launch and at the end.");
    value_ = formula_.integers("value", query_.events.size());
    initial_ = formula_.integers("initial", query_.cells);
    final_ = formula_.integers("final", query_.cells);
    stores_.resize(query_.cells);
    for (std::uint32_t event = 0; event < query_.events.size(); ++event) {
      if (query_.events[event].stores) stores_[query_.events[event].cell].push_back(event);
    }

    formula_.comment("Conflicting accesses differ in time, a load takes the latest earlier store, and a reduce adds.");
    for (std::uint32_t event = 0; event < query_.events.size(); ++event) require_value(event);
  }

  z3::expr is_right(const RunQuery::Output& output) {
    require_read(output.cell, final_[output.cell], std::nullopt);
    return final_[output.cell] == formula_.sum_of(output.expected, initial_);
  }

  void require_value(std::uint32_t index) {
    const RunQuery::Event& event = query_.events[index];
    if (event.loads || event.stores) {
      for (const std::uint32_t store : stores_[event.cell]) {
        if (event.loads || store < index) formula_.require(!(time_[store] == time_[index]));
      }
    }
    if (event.loads) require_read(event.cell, value_[index], index);
    if (event.operands.empty()) return;
    LocalSum operands;
    for (const std::uint32_t operand : event.operands) operands.emplace_back(operand, 1);
    formula_.require(value_[index] == formula_.sum_of(operands, value_));
  }

  /// Without `load`, the read comes after every event.
  void require_read(std::uint32_t cell, const z3::expr& result, std::optional<std::uint32_t> load) {
    const auto precedes_read = [&](std::uint32_t store) {
      return load ? time_[store] < time_[*load] : formula_.context().bool_val(true);
    };
    std::vector<z3::expr> initial_unless{result == initial_[cell]};
    for (const std::uint32_t store : stores_[cell]) {
      initial_unless.push_back(precedes_read(store));
      std::vector<z3::expr> stored_unless{result == value_[store], !precedes_read(store)};
      for (const std::uint32_t other : stores_[cell]) {
        if (other != store) stored_unless.push_back(time_[store] < time_[other] && precedes_read(other));
      }
      formula_.require(formula_.any_of(stored_unless));
    }
    formula_.require(formula_.any_of(initial_unless));
  }

  const RunQuery& query_;
  Formula formula_;
  std::vector<z3::expr> time_;
  std::vector<z3::expr> value_;
  std::vector<z3::expr> initial_;
  std::vector<z3::expr> final_;
  std::vector<std::vector<std::uint32_t>> stores_;
};

}  // namespace

Answer<Events> find_run(const RunQuery& query, unsigned effort, const SolverCall& call) {
  return Runs(query, effort, call).solve();
}

Answer<Events> find_wrong_run(const RunQuery& query, unsigned effort, const SolverCall& call) {
  Runs runs(query, effort, call);
  // Asked first, since without any run "no run goes wrong" would hold too.
  const Status has_run = runs.formula().check();
  if (has_run == Status::unknown) return {};
  ensure(has_run == Status::sat, "a graph whose first run ends has a run");
  if (query.outputs.empty() && query.pairs.empty()) return {Status::unsat};
  runs.require_wrong_output();
  return runs.solve();
}

Answer<Events> find_right_run(const RunQuery& query, unsigned effort, const SolverCall& call) {
  Runs runs(query, effort, call);
  runs.require_right_outputs();
  return runs.solve();
}

}  // namespace chunkproof::encodings
