// Fits the entries of a family's lists to the files: loops, steps, blocks and waits.
#pragma once

#include <functional>
#include <memory>

#include "family/lifting/expressions.hpp"
#include "family/lifting/pattern.hpp"
#include "family/lifting/replica.hpp"

namespace chunkproof::family::lifting {

/// The steps of the files that one step of the family stands for.
struct Occurrences {
  Scope scope;
  std::vector<const ReplicaStep*> steps;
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
  std::function<const ReplicaStep*()> step;

  void note(std::string_view cause, const ReplicaStep* where);
};

/// The coordinates of a rank or chunk, or a single number, that a step has under these variables.
struct TupleObservation {
  const ReplicaStep* step = nullptr;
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

/// One run of a loop.
struct LoopRun {
  /// The variables around the loop.
  Values outer;
  /// In ascending order; empty where the loop has no turn.
  std::vector<std::int64_t> values;
};

/// Expressions that no value is below, or with `is_upper` above: the tightest first. Some run has a turn.
std::vector<Expression> likely_bounds(const std::vector<LoopRun>& runs, bool is_upper, const Scope& scope);

/// Gives `draft` a loop over the scope's last variable, and a guard if the loop has gaps. False if none is found.
bool fit_loop(Draft& draft, const std::vector<LoopRun>& runs, const Scope& scope);

Values extended(Values outer, std::int64_t value);

using Blocks = std::vector<const ReplicaBlock*>;

/// What tells kinds of steps apart: their type alone, also their buffers, or also the types that they wait for.
enum class Kinds : std::uint8_t { by_type, by_buffers, by_waits };

StepKind kind_of(const ReplicaStep& step, Kinds kinds = Kinds::by_buffers);

/// `pattern` has a word and `variables` an entry for each block. The steps get no waits yet.
std::optional<Drafts> fit_steps(const Blocks& blocks, const Pattern& pattern, const std::vector<Values>& variables,
                                const Scope& scope, Misfit& misfit);

/// A block's ends, channel, first and last step; and then also whether its peer lies below or above it.
constexpr std::size_t plain_traits = 4;
constexpr std::size_t traits_with_direction = 5;

/// The choices of a fit whose worth shows only in the whole family.
struct Style {
  /// The variable that a loop of blocks takes if it can.
  std::string_view variable;
  Kinds kinds = Kinds::by_buffers;
  /// Blocks that differ in one of so many traits are written apart, even if they fit as one.
  std::size_t splitting_traits = 0;
  /// A block's first step joins no loop of several steps, so that such a loop's turns begin elsewhere.
  bool keeps_first_apart = false;
};

/// `blocks` come from files with these sizes, in that order and then by rank. The steps get no waits yet.
std::optional<Drafts> fit_blocks(const Blocks& blocks, const std::vector<Size>& sizes, const Scope& top,
                                 const Style& style, Misfit& misfit);

/// False if some step's waits follow no pattern.
bool fit_waits(Drafts& blocks, Misfit& misfit);

}  // namespace chunkproof::family::lifting
