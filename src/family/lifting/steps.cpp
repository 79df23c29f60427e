#include "family/lifting/steps.hpp"

#include <algorithm>

#include "family/lifting/guards.hpp"
#include "family/lifting/loops.hpp"

namespace chunkproof::family::lifting {
namespace {

/// Steps that follow one another in a block, with the variables that they share.
struct Stretch {
  Values variables;
  std::span<const SampleStep> steps;
  std::span<const Place> places;

  Stretch part(std::size_t first, std::size_t end) const {
    return {variables, steps.subspan(first, end - first), places.subspan(first, end - first)};
  }

  Stretch part(const Item& item) const {
    const auto before = [&](std::size_t number) {
      return std::ranges::count_if(places, [&](const Place& place) { return place.number < number; });
    };
    return part(before(item.first), before(item.end));
  }

  /// Where each turn of the loop at this depth begins, and then the end.
  std::vector<std::size_t> turn_starts(std::size_t depth) const {
    std::vector<std::size_t> starts;
    for (std::size_t step = 0; step <= steps.size(); ++step) {
      if (step == 0 || step == steps.size() || places[step].repeated_loop == depth) starts.push_back(step);
    }
    return starts;
  }
};

using Stretches = std::vector<Stretch>;

/// What a loop's variable may be: the number of the turn, its chunk, or the chunk's distance from the rank in either
/// direction. The last three stay simple where a loop skips chunks.
using Counting = std::function<std::int64_t(const Stretch& run, std::size_t turn, std::int64_t chunk)>;

Counting by_distance(std::int64_t direction, std::int64_t start) {
  return [=](const Stretch& run, std::size_t /*turn*/, std::int64_t chunk) {
    return wrapped(direction * (chunk - run.variables[variable_r]) - start, run.variables[variable_n]) + start;
  };
}

/// Nothing unless the variable rises in each run.
std::optional<std::vector<Turns>> counted_turns(const Stretches& runs, std::size_t depth, const Counting& count) {
  std::vector<Turns> all;
  for (const Stretch& run : runs) {
    std::vector<std::int64_t>& values = all.emplace_back(Turns{run.variables}).values;
    const std::vector<std::size_t> starts = run.turn_starts(depth);
    for (std::size_t turn = 0; turn + 1 < starts.size(); ++turn) {
      const std::int64_t value = count(run, turn, chunk_of(run.steps[starts[turn]].work));
      if (turn > 0 && value <= values.back()) return std::nullopt;
      values.push_back(value);
    }
  }
  return all;
}

std::vector<std::vector<Turns>> ways_to_count(const Stretches& runs, std::size_t depth) {
  std::vector<std::vector<Turns>> ways;
  const auto offer = [&](const Counting& count) {
    std::optional<std::vector<Turns>> way = counted_turns(runs, depth, count);
    const auto is_same = [&](const std::vector<Turns>& known) {
      return std::ranges::equal(known, *way, {}, &Turns::values, &Turns::values);
    };
    if (way && std::ranges::none_of(ways, is_same)) ways.push_back(*way);
    return way.has_value();
  };
  offer(
      [](const Stretch& /*run*/, std::size_t turn, std::int64_t /*chunk*/) { return static_cast<std::int64_t>(turn); });
  offer([](const Stretch& /*run*/, std::size_t /*turn*/, std::int64_t chunk) { return chunk; });
  for (const std::int64_t direction : {-1, 1}) {
    for (const std::int64_t start : {0, 1, -1, 2, -2, 3}) {
      if (offer(by_distance(direction, start))) break;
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
                                       [&](std::size_t start) { return chunk_of(run.steps[start].work); });
}

class StepFitter {
 public:
  explicit StepFitter(Misfit& misfit) : misfit_(misfit) {}

  /// `depth` counts the pattern's loops around the items.
  std::optional<Drafts> fit_items(const std::vector<Item>& items, const Stretches& stretches,
                                  const VariableNames& names, std::size_t depth) {
    constexpr int most_cuts = 2;
    Drafts drafts;
    for (const Item& item : items) {
      Stretches parts;
      parts.reserve(stretches.size());
      for (const Stretch& stretch : stretches) parts.push_back(stretch.part(item));
      if (last_step(parts) == nullptr) continue;
      const std::optional<Drafts> more =
          item.body.empty() ? fit_step(parts, names) : fit_runs(item, parts, names, depth, depth == 0 ? most_cuts : 0);
      if (!more) return std::nullopt;
      drafts.insert(drafts.end(), more->begin(), more->end());
    }
    return drafts;
  }

 private:
  static const SampleStep* last_step(const Stretches& stretches) {
    const SampleStep* last = nullptr;
    for (const Stretch& stretch : stretches) last = stretch.steps.empty() ? last : &stretch.steps.back();
    return last;
  }

  std::optional<Drafts> fit_step(const Stretches& stretches, const VariableNames& names) {
    Occurrences found{names};
    std::vector<Values> absences;
    for (const Stretch& stretch : stretches) {
      (stretch.steps.empty() ? absences : found.variables).push_back(stretch.variables);
      if (!stretch.steps.empty()) found.steps.push_back(&stretch.steps.front());
    }
    const Work& work = found.steps.front()->work;
    Draft draft{.members = {member("type", step_type_names[work.type])}};
    for (const auto& [key, operand] : {std::pair("src", &Work::src), std::pair("dst", &Work::dst)}) {
      if (!(work.*operand)) continue;
      std::vector<Observation> offsets;
      offsets.reserve(found.steps.size());
      for (std::size_t index = 0; index < found.steps.size(); ++index)
        offsets.push_back({found.variables[index], (found.steps[index]->work.*operand)->offset});
      const std::optional<Expression> offset =
          fit_or_note(std::move(offsets), found.steps, fmt::format("its {}", key), misfit_);
      if (!offset) return std::nullopt;
      draft.members.push_back(
          member(key, fmt::format("{}[{}]", buffer_names[(work.*operand)->buffer], offset->text(names))));
      draft.hints.push_back(*offset);
    }
    std::optional<std::string> guard = fit_guard(found.variables, absences, names, draft.hints);
    if (!guard) {
      misfit_.note("the blocks that have such a step", found.steps.back());
      return std::nullopt;
    }
    draft.guard = std::move(*guard);
    draft.occurrences = std::make_shared<Occurrences>(std::move(found));
    return Drafts{std::move(draft)};
  }

  std::optional<Drafts> fit_counted(const Item& loop, const Stretches& runs, const std::vector<Turns>& counts,
                                    VariableNames names, std::size_t depth) {
    constexpr std::array loop_variables{"k", "j", "m"};
    names.emplace_back(loop_variables.at(depth));
    Stretches turns;
    for (std::size_t run = 0; run < runs.size(); ++run) {
      const std::vector<std::size_t> starts = runs[run].turn_starts(depth);
      for (std::size_t turn = 0; turn + 1 < starts.size(); ++turn)
        turns.emplace_back(runs[run].part(starts[turn], starts[turn + 1]))
            .variables.push_back(counts[run].values[turn]);
    }
    std::optional<Drafts> body = fit_items(loop.body, turns, names, depth + 1);
    if (!body) return std::nullopt;
    Draft draft{.steps = std::move(*body)};
    for (const Draft& step : draft.steps) draft.hints.insert(draft.hints.end(), step.hints.begin(), step.hints.end());
    if (!fit_loop(draft, counts, names)) {
      misfit_.note("the turns of the loop that it ends", last_step(runs));
      return std::nullopt;
    }
    draft.hints.clear();
    return Drafts{std::move(draft)};
  }

  /// Steps that only look alike are rolled into one loop too. So a loop that does not fit is cut in two.
  std::optional<Drafts> fit_runs(const Item& loop, const Stretches& runs, const VariableNames& names, std::size_t depth,
                                 int cuts_left) {
    if (std::ranges::all_of(runs, [&](const Stretch& run) { return run.turn_starts(depth).size() <= 2; }))
      return fit_items(loop.body, runs, names, depth + 1);
    std::optional<Drafts> best;
    for (const std::vector<Turns>& counts : ways_to_count(runs, depth))
      keep_shorter(best, fit_counted(loop, runs, counts, names, depth));
    if (best || cuts_left == 0) return best;

    for (const Cut cut : {Cut::where_chunks_fall, Cut::after_first, Cut::before_last, Cut::in_half}) {
      Stretches heads;
      Stretches tails;
      for (const Stretch& run : runs) {
        const std::size_t at = place_of(cut, run, depth);
        heads.push_back(run.part(0, at));
        tails.push_back(run.part(at, run.steps.size()));
      }
      best = fit_runs(loop, heads, names, depth, cuts_left - 1);
      const std::optional<Drafts> tail = best ? fit_runs(loop, tails, names, depth, cuts_left - 1) : std::nullopt;
      if (!tail) continue;
      best->insert(best->end(), tail->begin(), tail->end());
      return best;
    }
    return std::nullopt;
  }

  Misfit& misfit_;
};

}  // namespace

StepKind kind_of(const SampleStep& step, bool by_waits) {
  // Where the blocks leave the order of kinds open, this one reads best.
  using enum StepType;
  constexpr std::array order{cpy, s, rrs, rrcs, rrc, rcs, r, re};
  auto kind = static_cast<StepKind>(std::ranges::find(order, step.work.type) - order.begin());
  for (const std::optional<Operand>& operand : {step.work.src, step.work.dst})
    kind = kind * 4 + (operand ? static_cast<StepKind>(operand->buffer) : 3);
  kind <<= order.size();
  for (const SampleStep* awaited : step.awaited)
    kind |= by_waits ? 1U << static_cast<unsigned>(awaited->work.type) : 0U;
  return kind;
}

std::optional<Drafts> fit_steps(const Blocks& blocks, const Pattern& pattern, const std::vector<Values>& variables,
                                const VariableNames& names, Misfit& misfit) {
  Stretches whole;
  whole.reserve(blocks.size());
  for (std::size_t block = 0; block < blocks.size(); ++block)
    whole.push_back({variables[block], blocks[block]->steps, pattern.places[block]});
  return StepFitter(misfit).fit_items(pattern.items, whole, names, 0);
}

}  // namespace chunkproof::family::lifting
