#include <algorithm>
#include <map>

#include "family/lifting/entries.hpp"
#include "family/lifting/expressions.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family::lifting {
namespace {

/// For each occurrence of a waiting step, the variables of the awaited occurrences of one other step.
using Awaited = std::vector<std::set<Values>>;

/// For each loop around an awaited step, its first and last awaited turn.
using Ranges = std::vector<std::pair<Expression, Expression>>;

struct FittedWait {
  std::size_t target = 0;
  Ranges ranges;
  /// Where it waits, if the ranges also name steps elsewhere. Empty if it needs no guard.
  std::vector<bool> applies;
};

/// A step that has a wait only in some places is written once for each set of waits, under guards.
struct StepVariant {
  std::string guard;
  std::vector<FittedWait> waits;
  std::string name;
};

std::set<Values> named_by(const Ranges& ranges, const Values& waiter, const std::set<Values>& existing) {
  Values first(waiter.begin(), waiter.begin() + (std::ssize(*existing.begin()) - std::ssize(ranges)));
  Values last = first;
  for (const auto& [from, to] : ranges) {
    first.push_back(from.evaluate(waiter));
    last.push_back(to.evaluate(waiter));
  }
  std::set<Values> named;
  for (auto step = existing.lower_bound(first); step != existing.end() && *step <= last; ++step) {
    tick();
    if (std::ranges::equal(first, *step, std::less_equal()) && std::ranges::equal(*step, last, std::less_equal()))
      named.insert(*step);
  }
  return named;
}

/// As a step's wait for the turn before its own, which a fit would miss where only one turn has a wait.
std::optional<Ranges> shifted_turns(const Occurrences& waiter, const Awaited& awaited, const Scope& scope) {
  const auto first = std::ranges::find_if(awaited, [](const std::set<Values>& steps) { return !steps.empty(); });
  const Values& own = waiter.variables[first - awaited.begin()];
  if (scope.names.size() != waiter.scope.names.size()) return std::nullopt;
  Ranges ranges;
  for (std::size_t variable = scope.first_loop(); variable < scope.names.size(); ++variable) {
    const Expression turn = plus(Expression::variable(variable), (*first->begin())[variable] - own[variable]);
    ranges.emplace_back(turn, turn);
  }
  return ranges;
}

/// The tightest come first. A wider range does as well where its further turns do not exist.
std::vector<Ranges> likely_ranges(const Occurrences& waiter, const Awaited& awaited, const Scope& scope) {
  std::vector<Ranges> choices{{}};
  for (std::size_t variable = scope.first_loop(); variable < scope.names.size(); ++variable) {
    std::vector<LoopRun> runs;
    for (std::size_t index = 0; index < awaited.size(); ++index) {
      LoopRun& run = runs.emplace_back(LoopRun{waiter.variables[index]});
      for (const Values& step : awaited[index]) run.values.push_back(step[variable]);
      std::ranges::sort(run.values);
    }
    const std::vector<Expression> lower_bounds = likely_bounds(runs, false, scope);
    const std::vector<Expression> upper_bounds = likely_bounds(runs, true, scope);
    std::vector<Ranges> longer;
    for (const Ranges& choice : choices) {
      for (const Expression& from : lower_bounds) {
        for (const Expression& to : upper_bounds) longer.emplace_back(choice).emplace_back(from, to);
      }
    }
    choices = std::move(longer);
  }
  if (std::optional<Ranges> shifted = shifted_turns(waiter, awaited, scope)) choices.insert(choices.begin(), *shifted);
  return choices;
}

class WaitFitter {
 public:
  WaitFitter(Drafts& blocks, Misfit& misfit) : misfit_(misfit) { collect(blocks); }

  bool fit_all() {
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      if (!fit_variants(step)) return false;
    }
    give_names();
    for (std::size_t step = 0; step < steps_.size(); ++step) write(step);
    return true;
  }

 private:
  const Occurrences& seen(std::size_t step) const { return *steps_[step]->occurrences; }

  void collect(Drafts& drafts) {
    for (Draft& draft : drafts) {
      collect(draft.steps);
      if (!draft.occurrences) continue;
      const Occurrences& found = *draft.occurrences;
      for (std::size_t index = 0; index < found.steps.size(); ++index)
        origins_[found.steps[index]] = {steps_.size(), &found.variables[index]};
      steps_.push_back(&draft);
    }
  }

  std::optional<FittedWait> fit_wait(const Occurrences& waiter, std::size_t target, const Awaited& awaited) const {
    const std::set<Values> existing(seen(target).variables.begin(), seen(target).variables.end());
    std::optional<FittedWait> guarded;
    for (const Ranges& ranges : likely_ranges(waiter, awaited, seen(target).scope)) {
      FittedWait wait{target, ranges};
      bool needs_guard = false;
      for (std::size_t index = 0; index < awaited.size(); ++index) {
        const bool is_exact = named_by(ranges, waiter.variables[index], existing) == awaited[index];
        if (!is_exact && !awaited[index].empty()) break;
        needs_guard = needs_guard || !is_exact;
        wait.applies.push_back(!awaited[index].empty());
      }
      if (wait.applies.size() < awaited.size()) continue;
      if (!needs_guard) return FittedWait{target, ranges};
      if (!guarded) guarded = std::move(wait);
    }
    return guarded;
  }

  bool fit_variants(std::size_t step) {
    const Occurrences& waiter = seen(step);
    std::map<std::size_t, Awaited> targets;
    const ReplicaStep* last = nullptr;
    for (std::size_t index = 0; index < waiter.steps.size(); ++index) {
      for (const ReplicaStep* awaited : waiter.steps[index]->awaited) {
        const auto [target, variables] = origins_.at(awaited);
        targets.try_emplace(target, waiter.steps.size()).first->second[index].insert(*variables);
        last = waiter.steps[index];
      }
    }
    std::vector<FittedWait> waits;
    for (const auto& [target, awaited] : targets) {
      if (std::optional<FittedWait> wait = fit_wait(waiter, target, awaited)) waits.push_back(std::move(*wait));
    }
    if (waits.size() == targets.size() && split_by_waits(step, waits)) return true;
    misfit_.note("its waits", last);
    return false;
  }

  bool split_by_waits(std::size_t step, const std::vector<FittedWait>& waits) {
    constexpr std::size_t most_variants = 4;
    const Occurrences& waiter = seen(step);
    std::vector<std::vector<std::size_t>> choices(waiter.steps.size());
    for (std::size_t index = 0; index < choices.size(); ++index) {
      for (std::size_t wait = 0; wait < waits.size(); ++wait) {
        if (waits[wait].applies.empty() || waits[wait].applies[index]) choices[index].push_back(wait);
      }
    }
    std::vector<StepVariant>& variants = variants_.emplace_back();
    for (const std::vector<std::size_t>& choice : std::set(choices.begin(), choices.end())) {
      std::vector<Values> inside;
      std::vector<Values> outside;
      for (std::size_t index = 0; index < choices.size(); ++index)
        (choices[index] == choice ? inside : outside).push_back(waiter.variables[index]);
      const std::optional<std::string> guard = fit_guard(inside, outside, waiter.scope, steps_[step]->hints);
      if (!guard || variants.size() == most_variants) return false;
      variants.push_back({*guard});
      for (const std::size_t wait : choice) variants.back().waits.push_back({waits[wait].target, waits[wait].ranges});
    }
    return true;
  }

  void give_names() {
    std::set<std::size_t> awaited;
    for (const std::vector<StepVariant>& variants : variants_) {
      for (const StepVariant& variant : variants) {
        for (const FittedWait& wait : variant.waits) awaited.insert(wait.target);
      }
    }
    std::map<std::string, int> uses;
    for (const std::size_t step : awaited) {
      const Effects effects = effects_of(seen(step).steps.front()->work.type);
      const bool adds = effects.reads_dst || (effects.reads_src && effects.receives);
      const std::string verb = adds ? "add" : effects.receives ? "get" : effects.sends ? "send" : "copy";
      for (StepVariant& variant : variants_[step])
        variant.name = ++uses[verb] == 1 ? verb : fmt::format("{}{}", verb, uses[verb]);
    }
  }

  std::string after_text(const StepVariant& variant, const Scope& scope) const {
    std::vector<std::string> objects;
    for (const FittedWait& wait : variant.waits) {
      std::string turns;
      for (std::size_t loop = 0; loop < wait.ranges.size(); ++loop) {
        const std::string& key = seen(wait.target).scope.names[scope.first_loop() + loop];
        const auto& [from, to] = wait.ranges[loop];
        turns +=
            from.text(scope.names) == to.text(scope.names)
                ? ", " + member(key, {from}, scope)
                : fmt::format(R"(, "{}": {{{}, {}}})", key, member("from", {from}, scope), member("to", {to}, scope));
      }
      for (const StepVariant& target : variants_[wait.target])
        objects.push_back(fmt::format("{{{}{}}}", member("step", target.name), turns));
    }
    return objects.size() == 1 ? objects.front() : fmt::format("[{}]", join(objects, ", "));
  }

  void write(std::size_t step) {
    Draft& draft = *steps_[step];
    for (const StepVariant& variant : variants_[step]) {
      Draft& written = draft.steps.emplace_back(Draft{.members = draft.members, .guard = variant.guard});
      if (!variant.name.empty()) written.members.push_back(member("name", variant.name));
      if (!variant.waits.empty()) written.members.push_back("\"after\": " + after_text(variant, seen(step).scope));
    }
    draft.members.clear();
    if (draft.steps.size() == 1) draft.members = std::exchange(draft.steps, {}).front().members;
  }

  Misfit& misfit_;
  std::vector<Draft*> steps_;
  std::map<const ReplicaStep*, std::pair<std::size_t, const Values*>> origins_;
  std::vector<std::vector<StepVariant>> variants_;
};

}  // namespace

bool fit_waits(Drafts& blocks, Misfit& misfit) {
  return WaitFitter(blocks, misfit).fit_all();
}

}  // namespace chunkproof::family::lifting
