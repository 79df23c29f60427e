#include <algorithm>
#include <cctype>
#include <utility>

#include "family/lifting/series.hpp"
#include "formats/msccl/runtime.hpp"
#include "ir/family/shapes.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::family::lifting {
namespace {

/// The words that all files' names have, which leaves out those that hold a size.
std::string common_name(Series files) {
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
  return transformed(files, [&](const CompiledFile* file) {
    return Observation{scope.size_in(file->size().variables()), value_of(*file)};
  });
}

std::optional<Expression> fit_to_sizes(const std::vector<Observation>& seen, const Scope& scope) {
  const std::optional<Expression> value = fit_value(seen, scope);
  return value && !value->mentions(variable_r) ? value : std::nullopt;
}

/// A buffer may have a row for each index of one dimension, or for each but the rank's own. With one dimension, that
/// is how it grows with the square of n.
std::vector<Expression> likely_shapes(const std::vector<Observation>& chunks, const Scope& scope, bool is_divided) {
  std::vector<Expression> shapes;
  for (const std::size_t size : scope.dimensions() > 1 || !is_divided ? scope.sizes() : std::vector<std::size_t>()) {
    for (const std::int64_t offset : {0, -1}) {
      const Expression rows = plus(Expression::variable(size), offset);
      const auto divides = [&](const Observation& one) {
        return one.value > 0 && rows.evaluate(one.variables) > 0 && one.value % rows.evaluate(one.variables) == 0;
      };
      if (!std::ranges::all_of(chunks, divides)) continue;
      std::vector<Observation> lengths = chunks;
      for (Observation& one : lengths) one.value /= rows.evaluate(one.variables);
      const std::optional<Expression> length = fit_to_sizes(lengths, scope);
      if (!length) continue;
      const Expression shape(Expression::Op::shape, {rows, *length});
      if (is_divided) return {shape};
      if (!length->is_constant()) shapes.push_back(shape);
    }
  }
  if (const std::optional<Expression> flat = fit_to_sizes(chunks, scope)) shapes.insert(shapes.begin(), *flat);
  return shapes;
}

std::vector<Expression> likely_roots(Series files, const Scope& scope) {
  std::vector<Expression> root;
  while (root.size() < scope.dimensions()) {
    const auto index_of = [&](const CompiledFile& file) {
      return scope.coordinates(file.task.root, file.size().variables())[root.size()];
    };
    const std::optional<Expression> index = fit_to_sizes(observed(files, scope, index_of), scope);
    if (!index) return {};
    root.push_back(*index);
  }
  return {cell_in(shape_of_ranks(*scope.header), root)};
}

/// Adds to a claim what needs no fit.
Family plain_header(Series files, Family header) {
  const CompiledFile& largest = *files.back();
  // A proof holds for deeper FIFOs too.
  header.protocol = std::ranges::min(files, {}, [](const CompiledFile* file) {
                      return fifo_slots(file->schedule.protocol);
                    })->schedule.protocol;
  header.name = common_name(files);
  header.collective = *largest.task.collective;
  header.placement = largest.task.layouts.front().placement();
  const std::int32_t replicas = largest.replica->replicas;
  if (std::ranges::all_of(files, [&](const auto* file) { return file->replica->replicas == replicas; }))
    header.replicas = replicas;

  // The size of a call matters only to steps of several chunks.
  bool is_wide = false;
  std::uint64_t max_bytes = 0;
  for (const CompiledFile* file : files) {
    for_each_step(file->schedule,
                  [&](StepRef /*ref*/, const msccl::Step& step) { is_wide = is_wide || step.lanes() > 1; });
    max_bytes = std::max(max_bytes, msccl::size_range(file->schedule, {}, {}).most.value_or(Family::largest_call));
  }
  if (is_wide) header.max_bytes = std::min(max_bytes, Family::largest_call);
  return header;
}

}  // namespace

std::vector<Family> fit_headers(Series files, const Family& claim, Misfit& misfit) {
  const Collective collective = *files.back()->task.collective;
  const Scope scope(std::make_shared<const Family>(claim), false);
  std::vector<Family> headers{plain_header(files, claim)};
  const auto add = [&](std::string_view key, Expression Family::* field, const std::vector<Observation>& seen,
                       const std::vector<Expression>& choices) {
    if (headers.empty()) return;
    for (const Family& header : std::exchange(headers, {})) {
      for (const Expression& choice : choices) headers.emplace_back(header).*field = choice;
    }
    const auto numbers = transformed(seen, [](const Observation& one) { return std::to_string(one.value); });
    if (choices.empty()) misfit = {fmt::format("the family's {}: {}", in_quotes(key), listed(numbers))};
  };
  const bool is_divided = !has_root(collective) && collective != Collective::allreduce;
  const auto chunks = observed(files, scope, [](const CompiledFile& file) { return file.replica->chunks; });
  add("chunks", &Family::chunks, chunks, likely_shapes(chunks, scope, is_divided));
  const auto scratch = observed(files, scope, [](const CompiledFile& file) { return file.replica->scratch; });
  add("scratch", &Family::scratch, scratch, likely_shapes(scratch, scope, false));
  if (has_root(collective))
    add("root", &Family::root, observed(files, scope, [](const CompiledFile& file) { return file.task.root.value; }),
        likely_roots(files, scope));
  return headers;
}

}  // namespace chunkproof::family::lifting
