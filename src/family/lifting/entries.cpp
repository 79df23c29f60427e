#include "family/lifting/entries.hpp"

namespace chunkproof::family::lifting {
namespace {

/// The first observation that no expression gives together with those before it.
std::size_t first_outlier(const std::vector<Observation>& observations, const Scope& scope) {
  std::size_t fitting = 1;
  std::size_t failing = observations.size();
  while (fitting + 1 < failing) {
    const std::size_t middle = (fitting + failing) / 2;
    const auto end = observations.begin() + static_cast<std::ptrdiff_t>(middle);
    if (fit_value({observations.begin(), end}, scope)) {
      fitting = middle;
    } else {
      failing = middle;
    }
  }
  return failing - 1;
}

}  // namespace

void Misfit::note(std::string_view cause, const ReplicaStep* where) {
  if (!step) *this = {std::string(cause), [where] { return where; }};
}

std::optional<std::vector<Expression>> fit_tuple(const std::vector<TupleObservation>& observations, const Scope& scope,
                                                 std::string_view what, Misfit& misfit) {
  std::vector<Expression> tuple;
  while (tuple.size() < observations.front().tuple.size()) {
    std::vector<Observation> seen;
    std::vector<const ReplicaStep*> steps;
    for (const TupleObservation& one : observations) {
      seen.push_back({one.variables, one.tuple[tuple.size()]});
      steps.push_back(one.step);
    }
    const std::optional<Expression> found = fit_value(seen, scope);
    if (!found && !misfit.step) misfit = {std::string(what), [=] { return steps[first_outlier(seen, scope)]; }};
    if (!found) return std::nullopt;
    tuple.push_back(*found);
  }
  return tuple;
}

std::size_t reading_effort(std::string_view text) {
  // About a line of text, so that two plain entries win over one that hides both.
  constexpr std::size_t effort_of_a_case = 60;
  std::size_t effort = text.size();
  for (const std::string_view hidden_case : {" or ", "min("}) {
    for (std::size_t at = text.find(hidden_case); at != std::string::npos; at = text.find(hidden_case, at + 1))
      effort += effort_of_a_case;
  }
  return effort;
}

}  // namespace chunkproof::family::lifting
