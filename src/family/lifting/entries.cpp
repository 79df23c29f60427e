#include "family/lifting/entries.hpp"

#include "support/text.hpp"

namespace chunkproof::family::lifting {
namespace {

void add_entry(std::vector<std::string>& lines, const Draft& draft, std::size_t indent) {
  std::vector<std::string> members;
  if (!draft.loop.empty()) members.push_back(draft.loop);
  if (!draft.guard.empty()) members.push_back(member("if", draft.guard));
  members.insert(members.end(), draft.members.begin(), draft.members.end());
  if (members.empty() && draft.occurrences) {
    for (const Draft& step : draft.steps) add_entry(lines, step, indent);
    return;
  }
  if (!draft.steps.empty()) members.push_back("\"steps\": " + list_text(draft.steps, indent));
  lines.push_back(fmt::format("{}{{{}}}", std::string(indent, ' '), join(members, ", ")));
}

/// The first observation that no expression gives together with those before it.
std::size_t first_outlier(const std::vector<Observation>& observations, const Scope& scope) {
  std::size_t fitting = 1;
  std::size_t failing = observations.size();
  while (fitting + 1 < failing) {
    const std::size_t middle = (fitting + failing) / 2;
    (fit_value({observations.begin(), observations.begin() + static_cast<std::ptrdiff_t>(middle)}, scope) ? fitting
                                                                                                          : failing) =
        middle;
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

std::string tuple_text(const std::vector<Expression>& tuple, const Scope& scope) {
  std::vector<std::string> parts;
  parts.reserve(tuple.size());
  for (const Expression& part : tuple) parts.push_back(part.text(scope.names));
  return join(parts, ", ");
}

std::string member(std::string_view key, std::string_view text) {
  return fmt::format(R"("{}": "{}")", key, text);
}

std::string member(std::string_view key, const std::vector<Expression>& tuple, const Scope& scope) {
  return tuple.size() == 1 && tuple.front().is_constant() ? fmt::format(R"("{}": {})", key, tuple.front().evaluate({}))
                                                          : member(key, tuple_text(tuple, scope));
}

std::string list_text(const Drafts& drafts, std::size_t indent) {
  std::vector<std::string> lines;
  lines.reserve(drafts.size());
  for (const Draft& draft : drafts) add_entry(lines, draft, indent + 2);
  return fmt::format("[\n{}\n{}]", join(lines, ",\n"), std::string(indent, ' '));
}

std::size_t reading_effort(const Drafts& drafts) {
  constexpr std::size_t effort_of_a_case = 60;
  const std::string text = list_text(drafts);
  std::size_t effort = text.size();
  for (const std::string_view hidden_case : {" or ", "min("}) {
    for (std::size_t at = text.find(hidden_case); at != std::string::npos; at = text.find(hidden_case, at + 1))
      effort += effort_of_a_case;
  }
  return effort;
}

void keep_shorter(std::optional<Drafts>& best, std::optional<Drafts> other) {
  if (other && (!best || reading_effort(*other) < reading_effort(*best))) best = std::move(other);
}

}  // namespace chunkproof::family::lifting
