#include "ir/family/shapes.hpp"

namespace chunkproof::inline ir {

bool gathers(Collective collective) {
  return collective == Collective::allgather || collective == Collective::gather;
}

bool scatters(Collective collective) {
  return collective == Collective::reducescatter || collective == Collective::scatter;
}

bool is_share(Collective collective, Buffer buffer) {
  return (gathers(collective) && buffer == Buffer::input) || (scatters(collective) && buffer == Buffer::output);
}

std::vector<Expression> shape_of_ranks(const Family& family) {
  std::vector<Expression> extents;
  while (extents.size() < family.dimensions.size())
    extents.push_back(Expression::variable(variables_per_dimension * extents.size()));
  return extents;
}

std::vector<Expression> shape_of(const Family& family, Buffer buffer) {
  if (buffer == Buffer::scratch) return family.scratch.coordinates();
  // The outermost extent never counts in an index.
  if (is_share(family.collective, buffer)) return {Expression()};
  if (!has_one_root_buffer(family.collective)) return family.chunks.coordinates();
  std::vector<Expression> extents = shape_of_ranks(family);
  extents.back() = {Expression::Op::shape, {family.chunks, extents.back()}};
  return extents;
}

Expression cell_in(const std::vector<Expression>& shape, const std::vector<Expression>& coordinates) {
  Expression cell = coordinates.front();
  for (std::size_t inner = 1; inner < coordinates.size(); ++inner)
    cell = {Expression::Op::cell, {cell, shape[inner], coordinates[inner]}};
  return cell;
}

std::vector<std::int64_t> coordinates_in(const std::vector<Expression>& shape, std::int64_t index,
                                         std::span<const std::int64_t> variables) {
  std::vector<std::int64_t> parts(shape.size());
  for (std::size_t inner = shape.size(); inner-- > 1;) {
    const std::int64_t extent = shape[inner].evaluate(variables);
    parts[inner] = index % extent;
    index /= extent;
  }
  parts.front() = index;
  return parts;
}

}  // namespace chunkproof::inline ir
