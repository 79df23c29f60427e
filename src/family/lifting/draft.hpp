// An entry of a family while it is being fitted, and its JSON.
#pragma once

#include <functional>
#include <memory>

#include "family/lifting/samples.hpp"
#include "family/lifting/values.hpp"

namespace chunkproof::family::lifting {

/// The steps of the files that one step of the family stands for.
struct Occurrences {
  Scope scope;
  std::vector<const SampleStep*> steps;
  std::vector<Values> variables;
};

struct Draft {
  /// Members of a JSON object, as text.
  std::string loop;
  std::vector<std::string> members;
  std::string guard;
  std::vector<Draft> steps;
  /// Only of a single step.
  std::shared_ptr<const Occurrences> occurrences;
  /// Its operands or peers, which a guard around it is likely to speak of.
  std::vector<Expression> hints;
};

using Drafts = std::vector<Draft>;

/// What a fit first stumbled over.
struct Misfit {
  /// Ends "nothing simple in n and r gives ...".
  std::string what;
  /// Finding the step takes time, and most misfits are never shown.
  std::function<const SampleStep*()> step;

  void note(std::string_view cause, const SampleStep* where);
};

/// The coordinates of a rank or chunk, or a single number, that a step has under these variables.
struct TupleObservation {
  const SampleStep* step = nullptr;
  Values variables;
  Values tuple;
};

/// As fit_value, for each coordinate. A failure goes into `misfit`.
std::optional<std::vector<Expression>> fit_tuple(const std::vector<TupleObservation>& observations, const Scope& scope,
                                                 std::string_view what, Misfit& misfit);
std::string tuple_text(const std::vector<Expression>& tuple, const Scope& scope);

/// `"key": value`, where a constant is a JSON number.
std::string member(std::string_view key, const std::vector<Expression>& tuple, const Scope& scope);
std::string member(std::string_view key, std::string_view text);

/// A JSON list with a line for each entry.
std::string list_text(const Drafts& drafts, std::size_t indent = 0);

/// The length of the text, and more for each distinction of cases that hides in an expression or a guard.
std::size_t reading_effort(const Drafts& drafts);

/// Keeps the one that takes less effort to read.
void keep_shorter(std::optional<Drafts>& best, std::optional<Drafts> other);

}  // namespace chunkproof::family::lifting
