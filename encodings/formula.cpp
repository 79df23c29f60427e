#include "encodings/formula.hpp"

#include <algorithm>
#include <cmath>

#include "support/byte_size.hpp"
#include "support/names.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::encodings {
namespace {

// SMT-LIB's LIA has no div and mod, even by a constant.
constexpr Names<Formula::Logic, 6> logic_names{{"QF_UF", "QF_LIA", "NIA", "QF_NIA", "QF_IDL", "QF_LIA"}};

/// About how much longer a unit of Z3's effort takes than a tick.
constexpr std::size_t ticks_per_effort = 8;

unsigned effort_so_far(const z3::solver& solver) {
  const z3::stats figures = solver.statistics();
  for (unsigned entry = 0; entry < figures.size(); ++entry) {
    if (figures.key(entry) == "rlimit count" && figures.is_uint(entry)) return figures.uint_value(entry);
  }
  return 0;
}

void throw_if_out_of_memory(Z3_context /*context*/, Z3_error_code error) {
  if (error == Z3_MEMOUT_FAIL) throw std::bad_alloc();
}

std::unique_ptr<z3::context> take_context(ContextPool* pool) {
  if (std::unique_ptr<z3::context> spare = pool != nullptr ? pool->take() : nullptr) return spare;
  // Z3 crashes if it cannot make a context, so first see that the room for one is there.
  constexpr std::size_t room = 48 * mib;
  ::operator delete(::operator new(room));
  auto context = std::make_unique<z3::context>();
  Z3_set_error_handler(*context, throw_if_out_of_memory);
  return context;
}

}  // namespace

std::shared_ptr<ContextPool> make_context_pool() {
  return std::make_shared<ContextPool>();
}

std::unique_ptr<z3::context> ContextPool::take() {
  const std::lock_guard lock(mutex_);
  if (spares_.empty()) return nullptr;
  std::unique_ptr<z3::context> context = std::move(spares_.back());
  spares_.pop_back();
  return context;
}

void ContextPool::give_back(std::unique_ptr<z3::context> context) {
  const std::lock_guard lock(mutex_);
  spares_.push_back(std::move(context));
}

Formula::Formula(Logic logic, const SolverCall& call, unsigned effort, ContextPool* pool)
    : context_(take_context(pool)), pool_(pool), logic_(logic), call_(call), effort_(effort) {
  if (logic == Logic::booleans) {
    solver_.emplace(*context_, "QF_FD");
  } else if (logic == Logic::quantified) {
    // Z3's default instantiates quantifiers by trial, which seldom ends here; qsat decides them. Most are
    // bound by an equation, and qe-light takes those out first.
    const auto step = [&](const char* name) { return z3::tactic(*context_, name); };
    solver_.emplace((step("simplify") & step("qe-light") &
                     z3::cond(z3::probe(*context_, "has-quantifiers"), step("qsat"), step("smt")))
                        .mk_solver());
  } else {
    solver_.emplace(*context_, z3::solver::simple());
  }
  // Set now, since a solver that holds facts validates its parameters, which takes longer than a small query.
  // With ctrl_c, Z3 would catch Ctrl-C and end one query instead of the process.
  solver_->set("ctrl_c", false);
  // Z3's difference-logic solver, in place of simplex.
  if (logic == Logic::differences) {
    solver_->set("auto_config", false);
    solver_->set("arith.solver", 1U);
  }
  // The older simplex finds small factors thirty times as fast, is twice as fast on powers, and keeps to its effort.
  if (logic == Logic::small_integers || logic == Logic::powers) solver_->set("arith.solver", 2U);
  if (const std::optional<std::size_t> ticks = ticks_left()) {
    const std::size_t allowed = std::min<std::size_t>(*ticks / ticks_per_effort + 1, std::numeric_limits<int>::max());
    if (effort == 0 || effort > allowed) effort = static_cast<unsigned>(allowed);
  }
  if (effort != 0) solver_->set("rlimit", effort);
}

Formula::~Formula() {
  solver_.reset();
  // One that an exception has passed through may be broken.
  if (pool_ != nullptr && std::uncaught_exceptions() == 0) pool_->give_back(std::move(context_));
}

std::vector<z3::expr> Formula::constants(std::string_view prefix, std::size_t count, const z3::sort& sort) {
  std::vector<z3::expr> made;
  made.reserve(count);
  for (std::size_t index = 0; index < count; ++index)
    made.push_back(constant(fmt::format("{}{}", prefix, index), sort));
  return made;
}

z3::expr Formula::boolean(std::string_view prefix, std::size_t index) {
  return constant(fmt::format("{}{}", prefix, index), context_->bool_sort());
}

z3::expr Formula::integer(const std::string& name) {
  ensure(integer_names_.insert(name).second, "each constant of a query has a name of its own");
  return constant(name, context_->int_sort());
}

z3::expr Formula::constant(const std::string& name, const z3::sort& sort) {
  tick();
  if (call_.script != nullptr) text_ += fmt::format("(declare-const {} {})\n", name, sort.is_bool() ? "Bool" : "Int");
  return context_->constant(name.c_str(), sort);
}

// SMT-LIB's `or`, `and` and `+` need two arguments, though Z3's do not.
z3::expr Formula::any_of(std::span<const z3::expr> choices) {
  if (choices.size() < 2) return choices.empty() ? context_->bool_val(false) : choices.front();
  const std::vector<Z3_ast> handles(choices.begin(), choices.end());
  return {*context_, Z3_mk_or(*context_, static_cast<unsigned>(handles.size()), handles.data())};
}

z3::expr Formula::all_of(std::span<const z3::expr> facts) {
  if (facts.size() < 2) return facts.empty() ? context_->bool_val(true) : facts.front();
  const std::vector<Z3_ast> handles(facts.begin(), facts.end());
  return {*context_, Z3_mk_and(*context_, static_cast<unsigned>(handles.size()), handles.data())};
}

z3::expr Formula::sum_of(const LocalSum& sum, const std::vector<z3::expr>& values) {
  z3::expr_vector terms(*context_);
  for (const auto& [value, times] : sum) {
    terms.push_back(times == 1 ? values[value] : context_->int_val(times) * values[value]);
  }
  if (terms.size() < 2) return terms.empty() ? context_->int_val(0) : terms[0];
  return z3::sum(terms);
}

void Formula::comment(std::string_view text) {
  if (call_.script != nullptr) text_ += fmt::format("; {}\n", printable(text));
}

void Formula::require(const z3::expr& fact) {
  tick();
  solver_->add(fact);
  if (call_.script != nullptr) text_ += fmt::format("(assert {})\n", fact.to_string());
}

void Formula::push() {
  pushed_.push_back(text_.size());
  solver_->push();
}

void Formula::pop() {
  solver_->pop();
  text_.resize(pushed_.back());
  pushed_.pop_back();
}

Status Formula::check() {
  if (const std::optional<double> seconds = seconds_left()) {
    solver_->set("timeout", static_cast<unsigned>(std::clamp(std::ceil(*seconds * 1000), 1.0, 2e9)));
  }
  const unsigned effort_before = ticks_left() ? effort_so_far(*solver_) : 0;
  const z3::check_result answer = solver_->check();
  if (ticks_left()) tick(ticks_per_effort * (effort_so_far(*solver_) - effort_before));
  if (answer == z3::unknown) {
    if (seconds_left().value_or(1) < 0.01) run_out_of_time();
    if (solver_->reason_unknown().find("memory") != std::string::npos) throw std::bad_alloc();
    if (effort_ != 0) return Status::unknown;
    throw Undecided("Z3 gave no answer: " + solver_->reason_unknown());
  }
  if (call_.script != nullptr) {
    *call_.script = fmt::format("(set-logic {})\n(set-info :status {})\n{}(check-sat)\n", logic_names[logic_],
                                answer == z3::sat ? "sat" : "unsat", text_);
  }
  return answer == z3::sat ? Status::sat : Status::unsat;
}

}  // namespace chunkproof::encodings
