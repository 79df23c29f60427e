#include <algorithm>
#include <iterator>
#include <set>

#include "family/lifting/entries.hpp"
#include "family/lifting/expressions.hpp"
#include "ir/family/shapes.hpp"
#include "support/lists.hpp"

namespace chunkproof::family::lifting {
namespace {

/// Steps that follow one another in a block, with the variables that they share.
struct Stretch {
  Values variables;
  std::span<const ReplicaStep> steps;
  std::span<const PatternPosition> positions;

  Stretch part(std::size_t first, std::size_t end) const {
    return {variables, steps.subspan(first, end - first), positions.subspan(first, end - first)};
  }

  Stretch part(const Item& item) const {
    const auto before = [&](std::size_t number) {
      return std::ranges::count_if(positions,
                                   [&](const PatternPosition& position) { return position.number < number; });
    };
    return part(before(item.first), before(item.end));
  }

  /// Where each turn of the loop at this depth begins, and then the end.
  std::vector<std::size_t> turn_starts(std::size_t depth) const {
    std::vector<std::size_t> starts;
    for (std::size_t step = 0; step <= steps.size(); ++step) {
      if (step == 0 || step == steps.size() || positions[step].repeated_loop == depth) starts.push_back(step);
    }
    return starts;
  }
};

using Stretches = std::vector<Stretch>;

/// What a loop's variable may be: the number of the turn, its chunk, or the chunk's distance from the rank in either
/// direction. The last three stay simple where a loop skips chunks.
using Counting = std::function<std::int64_t(const Stretch& run, std::size_t turn, Operand chunk)>;

/// `inner` counts the coordinates from the last.
Counting by_chunk(const Scope& scope, std::size_t inner) {
  return [&scope, inner](const Stretch& run, std::size_t /*turn*/, Operand chunk) {
    const Values coordinates = scope.coordinates(chunk, run.variables);
    return coordinates.rbegin()[static_cast<std::ptrdiff_t>(std::min(inner, coordinates.size() - 1))];
  };
}

/// The chunk's place and the rank's index are added with these signs. Their sum undoes a place that is a distance.
constexpr std::array<std::array<std::int64_t, 2>, 3> distance_signs{{{-1, 1}, {1, -1}, {1, 1}}};

Counting by_distance(const Counting& place, std::size_t size, std::array<std::int64_t, 2> signs, std::int64_t start) {
  return [=](const Stretch& run, std::size_t turn, Operand chunk) {
    const std::int64_t distance = signs[0] * place(run, turn, chunk) + signs[1] * run.variables[size + variable_r];
    return wrapped(distance - start, run.variables[size]) + start;
  };
}

/// Nothing unless the variable rises in each run.
std::optional<std::vector<LoopRun>> counted_turns(const Stretches& runs, std::size_t depth, const Counting& count) {
  std::vector<LoopRun> all;
  for (const Stretch& run : runs) {
    std::vector<std::int64_t>& values = all.emplace_back(LoopRun{run.variables}).values;
    const std::vector<std::size_t> starts = run.turn_starts(depth);
    for (std::size_t turn = 0; turn + 1 < starts.size(); ++turn) {
      const std::int64_t value = count(run, turn, chunk_of(run.steps[starts[turn]].work));
      if (turn > 0 && value <= values.back()) return std::nullopt;
      values.push_back(value);
    }
  }
  return all;
}

std::vector<std::vector<LoopRun>> ways_to_count(const Stretches& runs, std::size_t depth, const Scope& scope) {
  std::vector<std::vector<LoopRun>> ways;
  const auto offer = [&](const Counting& count) {
    std::optional<std::vector<LoopRun>> way = counted_turns(runs, depth, count);
    const auto is_same = [&](const std::vector<LoopRun>& known) {
      return std::ranges::equal(known, *way, {}, &LoopRun::values, &LoopRun::values);
    };
    if (way && std::ranges::none_of(ways, is_same)) ways.push_back(*way);
    return way.has_value();
  };
  offer([](const Stretch& /*run*/, std::size_t turn, Operand /*chunk*/) { return static_cast<std::int64_t>(turn); });
  for (std::size_t inner = 0; inner < scope.dimensions(); ++inner) {
    const Counting place = by_chunk(scope, inner);
    offer(place);
    for (const std::size_t size : scope.sizes()) {
      for (const auto& signs : distance_signs) {
        // A loop around the ring seldom starts more than a few chunks from the rank.
        for (const std::int64_t start : {0, 1, -1, 2, -2, 3}) {
          if (offer(by_distance(place, size, signs, start))) break;
        }
      }
    }
  }
  return ways;
}

enum class Cut : std::uint8_t { where_chunks_fall, after_first, before_last, in_half };

/// The first step after the cut.
std::size_t place_of(Cut cut, const Stretch& run, std::size_t depth) {
  const std::vector<std::size_t> starts = run.turn_starts(depth);
  const std::size_t turns = starts.size() - 1;
  if (turns == 0) return 0;
  if (cut != Cut::where_chunks_fall)
    return starts[cut == Cut::after_first ? 1 : cut == Cut::in_half ? turns / 2 : turns - 1];
  return *std::ranges::is_sorted_until(starts.begin(), starts.end() - 1, {},
                                       [&](std::size_t start) { return chunk_of(run.steps[start].work).offset; });
}

/// A guard around a step is likely to speak of the coordinates of its operands.
void add_hints(const FamilyStep& step, std::vector<Expression>& hints) {
  for (const Expression& index : step.indices()) std::ranges::copy(index.coordinates(), std::back_inserter(hints));
}

class StepFitter {
 public:
  explicit StepFitter(Misfit& misfit) : misfit_(misfit) {}

  /// `depth` counts the pattern's loops around the items.
  std::optional<StepFit> fit_items(const std::vector<Item>& items, const Stretches& stretches, const Scope& scope,
                                   std::size_t depth) {
    // Each cut fits both halves anew in four ways. Two are enough to take a first and a last turn off.
    constexpr int most_cuts = 2;
    StepFit all;
    for (const Item& item : items) {
      const Stretches parts = transformed(stretches, [&](const Stretch& stretch) { return stretch.part(item); });
      if (last_step(parts) == nullptr) continue;
      const std::optional<StepFit> more = item.body.empty()
                                              ? fit_alternatives(parts, scope)
                                              : fit_runs(item, parts, scope, depth, depth == 0 ? most_cuts : 0);
      if (!more) return std::nullopt;
      all.append(*more);
    }
    return all;
  }

 private:
  static const ReplicaStep* last_step(const Stretches& stretches) {
    const ReplicaStep* last = nullptr;
    for (const Stretch& stretch : stretches) {
      if (!stretch.steps.empty()) last = &stretch.steps.back();
    }
    return last;
  }

  /// One step of the pattern becomes a guarded step for each choice of buffers that it has.
  std::optional<StepFit> fit_alternatives(const Stretches& stretches, const Scope& scope) {
    std::set<StepKind> kinds;
    for (const Stretch& stretch : stretches) {
      if (!stretch.steps.empty()) kinds.insert(kind_of(stretch.steps.front()));
    }
    StepFit all;
    for (const StepKind kind : kinds) {
      Stretches own = stretches;
      for (Stretch& stretch : own) {
        if (!stretch.steps.empty() && kind_of(stretch.steps.front()) != kind) stretch.steps = {};
      }
      const std::optional<StepFit> step = fit_step(own, scope);
      if (!step) return std::nullopt;
      all.append(*step);
    }
    return all;
  }

  std::optional<StepFit> fit_step(const Stretches& stretches, const Scope& scope) {
    Occurrences found{scope};
    Sides sides;
    for (const Stretch& stretch : stretches) {
      sides.add(stretch.variables, !stretch.steps.empty());
      if (!stretch.steps.empty()) found.steps.push_back(&stretch.steps.front());
    }
    found.variables = sides.inside;
    const auto fit_each = [&](std::string_view what, const auto& tuple_of) {
      std::vector<TupleObservation> seen;
      for (const ReplicaStep* one : found.steps) {
        const Values& at = found.variables[seen.size()];
        seen.push_back({one, at, tuple_of(one->work, at)});
      }
      return fit_tuple(seen, scope, what, misfit_);
    };
    const Work& work = found.steps.front()->work;
    FamilyStep step{.type = work.type};
    const auto fit_operand = [&](std::string_view what, std::optional<Operand> Work::* operand,
                                 ChunkExpression& chunk) {
      if (!(work.*operand)) return true;
      const auto coordinates =
          fit_each(what, [&](const Work& one, const Values& at) { return scope.coordinates(*(one.*operand), at); });
      if (!coordinates) return false;
      chunk.buffer = (work.*operand)->buffer;
      chunk.index = cell_in(shape_of(*scope.header, chunk.buffer), *coordinates);
      return true;
    };
    if (!fit_operand("its src", &Work::src, step.src) || !fit_operand("its dst", &Work::dst, step.dst))
      return std::nullopt;
    if (std::ranges::any_of(found.steps, [](const ReplicaStep* one) { return one->work.count != 1; })) {
      const auto count = fit_each("its cnt", [](const Work& one, const Values& /*at*/) { return Values{one.count}; });
      if (!count) return std::nullopt;
      step.count = count->front();
    }
    add_hints(step, found.hints);
    const std::optional<Guard> guard = fit_guard(sides, scope, found.hints);
    if (!guard) {
      misfit_.note("the blocks that have such a step", found.steps.back());
      return std::nullopt;
    }
    return StepFit{{{.guard = *guard, .leaf = step}}, {std::make_shared<Occurrences>(std::move(found))}};
  }

  std::optional<StepFit> fit_counted(const Item& loop, const Stretches& runs, const std::vector<LoopRun>& counts,
                                     const Scope& around, std::size_t depth) {
    constexpr std::array loop_variables{"k", "j", "m"};
    const Scope scope = around.with(loop_variables.at(depth));
    Stretches turns;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::vector<std::size_t> starts = runs[run].turn_starts(depth);
      for (std::size_t turn = 0; turn + 1 < starts.size(); ++turn)
        turns.emplace_back(runs[run].part(starts[turn], starts[turn + 1]))
            .variables.push_back(counts[run].values[turn]);
    }
    std::optional<StepFit> body = fit_items(loop.body, turns, scope, depth + 1);
    if (!body) return std::nullopt;
    std::vector<Expression> hints;
    for (const Entry<FamilyStep>& entry : body->entries) {
      if (entry.leaf) add_hints(*entry.leaf, hints);
    }
    const auto head = fit_loop(counts, scope, hints);
    if (!head) {
      misfit_.note("the turns of the loop that it ends", last_step(runs));
      return std::nullopt;
    }
    return StepFit{{{.loop = head->first, .guard = head->second, .body = std::move(body->entries)}}, body->steps};
  }

  /// Steps that only look alike are rolled into one loop too. So a loop that does not fit is cut in two.
  std::optional<StepFit> fit_runs(const Item& loop, const Stretches& runs, const Scope& scope, std::size_t depth,
                                  int cuts_left) {
    if (std::ranges::all_of(runs, [&](const Stretch& run) { return run.turn_starts(depth).size() <= 2; }))
      return fit_items(loop.body, runs, scope, depth + 1);
    std::optional<StepFit> best;
    for (const std::vector<LoopRun>& counts : ways_to_count(runs, depth, scope))
      keep_shorter(best, fit_counted(loop, runs, counts, scope, depth), scope);
    if (best || cuts_left == 0) return best;

    for (const Cut cut : {Cut::where_chunks_fall, Cut::after_first, Cut::before_last, Cut::in_half}) {
      Stretches heads;
      Stretches tails;
      for (const Stretch& run : runs) {
        const std::size_t at = place_of(cut, run, depth);
        heads.push_back(run.part(0, at));
        tails.push_back(run.part(at, run.steps.size()));
      }
      best = fit_runs(loop, heads, scope, depth, cuts_left - 1);
      const std::optional<StepFit> tail = best ? fit_runs(loop, tails, scope, depth, cuts_left - 1) : std::nullopt;
      if (!tail) continue;
      best->append(*tail);
      return best;
    }
    return std::nullopt;
  }

  Misfit& misfit_;
};

}  // namespace

StepKind kind_of(const ReplicaStep& step, Kinds kinds) {
  // Where the blocks leave the order of kinds open, this one reads best.
  using enum StepType;
  constexpr std::array order{cpy, s, rrs, rrcs, rrc, rcs, r, re};
  auto kind = static_cast<StepKind>(std::ranges::find(order, step.work.type) - order.begin());
  for (const std::optional<Operand>& operand : {step.work.src, step.work.dst})
    kind = kind * 4 + (operand && kinds != Kinds::by_type ? static_cast<StepKind>(operand->buffer) : 3);
  kind <<= order.size();
  if (kinds != Kinds::by_waits) return kind;
  for (const ReplicaStep* awaited : step.awaited) kind |= 1U << static_cast<unsigned>(awaited->work.type);
  return kind;
}

std::optional<StepFit> fit_steps(const Blocks& blocks, const Pattern& pattern, const std::vector<Values>& variables,
                                 const Scope& scope, Misfit& misfit) {
  Stretches whole;
  whole.reserve(blocks.size());
  for (std::size_t block = 0; block < blocks.size(); ++block)
    whole.push_back({variables[block], blocks[block]->steps, pattern.positions[block]});
  return StepFitter(misfit).fit_items(pattern.items, whole, scope, 0);
}

}  // namespace chunkproof::family::lifting
