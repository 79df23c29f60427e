#include "core/specification.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"

namespace chunkproof::inline core {
namespace {

/// The input that one output takes: a chunk of `rank`, or of every rank added up.
struct InputPlace {
  std::optional<Rank> rank;
  std::int32_t chunk = 0;
};

InputPlace origin_of(Collective collective, Rank root, const Layout& layout, Rank rank, std::int32_t chunk) {
  const std::int32_t inputs = layout.size(rank, Buffer::input);
  const std::int32_t outputs = layout.size(rank, Buffer::output);
  switch (collective) {
    case Collective::allreduce:
    case Collective::reduce:
      return {std::nullopt, chunk};
    case Collective::allgather:
    case Collective::gather:
      return {Rank(chunk / inputs), chunk % inputs};
    case Collective::reducescatter:
      return {std::nullopt, rank.value * outputs + chunk};
    case Collective::alltoall: {
      const std::int32_t share = outputs / layout.ranks();
      return {Rank(chunk / share), rank.value * share + chunk % share};
    }
    case Collective::broadcast:
      return {root, chunk};
    case Collective::scatter:
      return {root, rank.value * outputs + chunk};
  }
  throw InternalError("every collective has a postcondition");
}

/// One of the cells of a chunk.
CellId existing_cell(const Layout& layout, Rank rank, Operand chunk, std::int32_t cell) {
  const std::int32_t scale = layout.cutting().cells_per_chunk();
  const std::int32_t chunks = layout.size(rank, chunk.buffer) / scale;
  if (chunk.offset >= 0 && chunk.offset < chunks) return layout.cell(rank, {chunk.buffer, chunk.offset * scale + cell});
  throw InputError(fmt::format("the specification names {} of rank {}, but that buffer has {}", operand_text(chunk),
                               rank, counted(static_cast<std::uint64_t>(chunks), "chunk")));
}

}  // namespace

Specification::Specification(Collective collective, Rank root, const Layout& layout) {
  // In every collective the first source tells the goals apart.
  std::vector<Maybe<GoalId>> goal_starting_with(layout.cell_count());
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    if (collective == Collective::reduce && rank != root) continue;
    for (std::int32_t chunk = 0; chunk < layout.size(rank, Buffer::output); ++chunk) {
      const InputPlace origin = origin_of(collective, root, layout, rank, chunk);
      const Operand input{Buffer::input, origin.chunk};
      const CellId first = layout.cell(origin.rank.value_or(Rank(0)), input);
      Maybe<GoalId>& goal = goal_starting_with[first.index()];
      if (!goal) {
        Sum sum{{first}};
        for (int other = 1; !origin.rank && other < layout.ranks(); ++other) {
          sum.push_back({layout.cell(Rank(other), input)});
        }
        goal = add_goal(sum);
      }
      outputs_.push_back({rank, chunk, *goal});
    }
  }
}

Specification::Specification(const Mapping& mapping, const Layout& layout) {
  std::map<Sum, GoalId> goals;
  const std::int32_t scale = layout.cutting().cells_per_chunk();
  for (const Mapping::Rule& rule : mapping.rules) {
    for (std::int64_t next = 0; next < std::int64_t{rule.count} * scale; ++next) {
      const auto step = static_cast<std::int32_t>(next / scale);
      const auto cell = static_cast<std::int32_t>(next % scale);
      existing_cell(layout, rule.rank, {Buffer::output, rule.chunk + step}, cell);
      std::vector<Term> terms;
      terms.reserve(rule.sources.size());
      for (const InputChunk& source : rule.sources) {
        terms.push_back({existing_cell(layout, source.rank, {Buffer::input, source.chunk + step}, cell)});
      }
      const auto [goal, is_new] = goals.try_emplace(normalized(std::move(terms)));
      if (is_new) goal->second = add_goal(goal->first);
      outputs_.push_back({rule.rank, (rule.chunk + step) * scale + cell, goal->second});
    }
  }
  std::ranges::sort(outputs_, {}, &Output::location);
  if (const auto twice = std::ranges::adjacent_find(outputs_, {}, &Output::location); twice != outputs_.end()) {
    throw InputError(fmt::format("the specification lists o[{}] of rank {} twice", twice->chunk / scale, twice->rank));
  }
}

GoalId Specification::add_goal(const Sum& sum) {
  terms_.insert(terms_.end(), sum.begin(), sum.end());
  goal_ends_.push_back(static_cast<std::uint32_t>(terms_.size()));
  return GoalId(goal_ends_.size() - 1);
}

Terms Specification::terms(GoalId goal) const {
  const std::uint32_t first = goal.value == 0 ? 0 : goal_ends_[goal.index() - 1];
  return {terms_.begin() + first, terms_.begin() + goal_ends_[goal.index()]};
}

std::optional<Sum> Specification::sum_for(CellId cell, const Layout& layout) const {
  const auto found =
      std::ranges::lower_bound(outputs_, cell, {}, [&](const Output& output) { return output.cell(layout); });
  return found != outputs_.end() && found->cell(layout) == cell ? std::optional(sum(found->goal)) : std::nullopt;
}

}  // namespace chunkproof::inline core
