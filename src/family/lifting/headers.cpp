#include <algorithm>
#include <cctype>

#include "family/lifting/series.hpp"
#include "formats/msccl/runtime.hpp"
#include "ir/family/shapes.hpp"
#include "support/text.hpp"

namespace chunkproof::family::lifting {
namespace {

using Tuples = std::vector<std::vector<Expression>>;

/// The words that all files' names have, which leaves out those that hold a size.
std::string common_name(Series files) {
  constexpr std::size_t longest_name = 63;
  const auto words_of = [](const CompiledFile* file) {
    std::vector<std::string> words(1);
    for (const char character : file->schedule.name.value_or("")) {
      if (std::isalnum(static_cast<unsigned char>(character)) != 0) {
        words.back() += character;
      } else {
        words.emplace_back();
      }
    }
    return words;
  };
  std::vector<std::string> common = words_of(files.front());
  for (const CompiledFile* file : files) {
    const std::vector<std::string> words = words_of(file);
    std::erase_if(common,
                  [&](const std::string& word) { return word.empty() || std::ranges::count(words, word) == 0; });
  }
  return common.empty() ? "lifted" : join(common, "_").substr(0, longest_name);
}

/// A number for each file.
std::vector<Observation> observed(Series files, const Scope& scope, const auto& value_of) {
  std::vector<Observation> seen;
  for (const CompiledFile* file : files) seen.push_back({scope.size_in(file->size().variables()), value_of(*file)});
  return seen;
}

std::optional<Expression> fit_to_sizes(const std::vector<Observation>& seen, const Scope& scope) {
  const std::optional<Expression> value = fit_value(seen, scope);
  return value && !value->mentions(variable_r) ? value : std::nullopt;
}

/// With two dimensions, a buffer may have a row for each index of one, or for each but the rank's own.
Tuples likely_shapes(const std::vector<Observation>& chunks, const Scope& scope, bool is_divided) {
  Tuples shapes;
  for (const std::size_t size : scope.dimensions() > 1 ? scope.sizes() : std::vector<std::size_t>()) {
    for (const std::int64_t offset : {0, -1}) {
      const Expression rows = plus(Expression::variable(size), offset);
      const auto divides = [&](const Observation& one) {
        return one.value > 0 && rows.evaluate(one.variables) > 0 && one.value % rows.evaluate(one.variables) == 0;
      };
      if (!std::ranges::all_of(chunks, divides)) continue;
      std::vector<Observation> lengths = chunks;
      for (Observation& one : lengths) one.value /= rows.evaluate(one.variables);
      const std::optional<Expression> length = fit_to_sizes(lengths, scope);
      if (length && !length->is_constant()) shapes.push_back({rows, *length});
      if (length && is_divided) return {{rows, *length}};
    }
  }
  if (const std::optional<Expression> flat = fit_to_sizes(chunks, scope)) shapes.insert(shapes.begin(), {*flat});
  return shapes;
}

Tuples likely_roots(Series files, const Scope& scope) {
  std::vector<Expression> root;
  while (root.size() < scope.dimensions()) {
    const auto index_of = [&](const CompiledFile& file) {
      return scope.coordinates(file.task.root, file.size().variables())[root.size()];
    };
    const std::optional<Expression> index = fit_to_sizes(observed(files, scope, index_of), scope);
    if (!index) return {};
    root.push_back(*index);
  }
  return {root};
}

Header plain_members(Series files) {
  const CompiledFile& largest = *files.back();
  // A proof holds for deeper FIFOs too.
  const Protocol protocol = std::ranges::min(files, {}, [](const CompiledFile* file) {
                              return fifo_slots(file->schedule.protocol);
                            })->schedule.protocol;
  Header header{member("name", common_name(files)), member("collective", collective_names[*largest.task.collective]),
                fmt::format(R"("inplace": {})", largest.task.layouts.front().placement() == Placement::in_place),
                member("protocol", protocol_names[protocol])};
  const std::int32_t replicas = largest.replica->replicas;
  if (replicas > 1 && std::ranges::all_of(files, [&](const auto* file) { return file->replica->replicas == replicas; }))
    header.push_back(fmt::format(R"("replicas": {})", replicas));

  // The size of a call matters only to steps of several chunks.
  bool is_wide = false;
  std::uint64_t max_bytes = 0;
  for (const CompiledFile* file : files) {
    for_each_step(file->schedule,
                  [&](StepRef /*ref*/, const msccl::Step& step) { is_wide = is_wide || step.lanes() > 1; });
    max_bytes = std::max(max_bytes, msccl::size_range(file->schedule, {}, {}).most.value_or(Family::largest_call));
  }
  if (is_wide && max_bytes < Family::largest_call) header.push_back(fmt::format(R"("max_bytes": {})", max_bytes));
  return header;
}

}  // namespace

std::vector<Header> fit_headers(Series files, const SizeClaim& claim, Misfit& misfit) {
  const Collective collective = *files.back()->task.collective;
  const Scope scope(std::make_shared<const Family>(Family{.dimensions = claim.dimensions}), false);
  std::vector<Header> headers{plain_members(files)};
  const auto add = [&](std::string_view key, const std::vector<Observation>& seen, const Tuples& choices) {
    if (headers.empty()) return;
    for (const Header& header : std::exchange(headers, {})) {
      for (const std::vector<Expression>& choice : choices) {
        headers.push_back(header);
        if (key != "scratch" || tuple_text(choice, scope) != "0") headers.back().push_back(member(key, choice, scope));
      }
    }
    std::vector<std::string> numbers;
    numbers.reserve(seen.size());
    for (const Observation& one : seen) numbers.push_back(std::to_string(one.value));
    if (choices.empty()) misfit = {fmt::format("the family's {}: {}", in_quotes(key), listed(numbers))};
  };
  const bool is_divided = !has_root(collective) && collective != Collective::allreduce;
  const auto chunks = observed(files, scope, [](const CompiledFile& file) { return file.replica->chunks; });
  add("chunks", chunks, likely_shapes(chunks, scope, is_divided));
  const auto scratch = observed(files, scope, [](const CompiledFile& file) { return file.replica->scratch; });
  add("scratch", scratch, likely_shapes(scratch, scope, false));
  if (has_root(collective))
    add("root", observed(files, scope, [](const CompiledFile& file) { return file.task.root.value; }),
        likely_roots(files, scope));
  return headers;
}

std::string family_text(const Header& header, const SizeClaim& claim, const Drafts& blocks) {
  std::vector<std::string> members{R"("family": 2)"};
  members.insert(members.end(), header.begin(), header.end());
  std::vector<std::string> ranks;
  ranks.reserve(claim.dimensions.size());
  for (const auto& [size, index, least] : claim.dimensions)
    ranks.push_back(fmt::format(R"({{{}, {}, "min": {}}})", member("index", index), member("size", size), least));
  members.push_back(ranks.size() > 1 ? fmt::format(R"("ranks": [{}])", join(ranks, ", "))
                                     : fmt::format(R"("min_ranks": {})", claim.dimensions.front().least));
  if (!claim.condition.empty()) members.push_back(member("sizes", claim.condition));
  members.push_back("\"blocks\": " + list_text(blocks, 2));
  return fmt::format("{{\n  {}\n}}\n", join(members, ",\n  "));
}

}  // namespace chunkproof::family::lifting
