#include <algorithm>

#include "family/lifting/expressions.hpp"
#include "ir/family/shapes.hpp"

namespace chunkproof::family::lifting {

std::vector<std::size_t> Scope::sizes() const {
  std::vector<std::size_t> all;
  for (std::size_t size = variable_n; size < first_loop(); size += variables_per_dimension) all.push_back(size);
  return all;
}

std::vector<std::size_t> Scope::indices_and_loops(std::size_t variable_count) const {
  std::vector<std::size_t> all;
  for (std::size_t variable = 0; variable < variable_count; ++variable) {
    if (variable >= first_loop() || variable % variables_per_dimension == variable_r) all.push_back(variable);
  }
  return all;
}

Values Scope::size_in(const Values& variables) const {
  Values size(first_loop() - 1);
  for (const std::size_t variable : sizes()) size[variable] = variables[variable];
  return size;
}

Scope Scope::with(std::string name) const {
  while (std::ranges::count(names, name) > 0) name += '_';
  Scope inner = *this;
  inner.names.push_back(std::move(name));
  return inner;
}

Values Scope::coordinates(Rank rank, const Values& variables) const {
  return coordinates_in(shape_of_ranks(*header), rank.value, variables);
}

Values Scope::coordinates(Operand chunk, const Values& variables) const {
  return coordinates_in(shape_of(*header, chunk.buffer), chunk.offset, variables);
}

}  // namespace chunkproof::family::lifting
