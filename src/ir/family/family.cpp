#include "ir/family/family.hpp"

#include <algorithm>

#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::inline ir {
namespace {

/// `rest(whole, extent)` is what an extent leaves to the inner dimensions, or 0 if it does not fit.
void collect_sizes(const Family& family, std::vector<std::int32_t> extents, std::int32_t whole, const auto& rest,
                   std::vector<Size>& sizes) {
  extents.push_back(whole);
  if (extents.size() == family.dimensions.size()) {
    if (Size size(std::move(extents)); family.has_size(size)) sizes.push_back(std::move(size));
    return;
  }
  for (extents.back() = 1; extents.back() <= whole; ++extents.back()) {
    if (const std::int32_t left = rest(whole, extents.back())) collect_sizes(family, extents, left, rest, sizes);
  }
}

}  // namespace

std::vector<Expression> FamilyStep::indices() const {
  std::vector<Expression> used;
  if (effects().reads_src) used.push_back(src.index);
  if (effects().writes_dst) used.push_back(dst.index);
  return used;
}

std::vector<Expression> FamilyStep::expressions() const {
  std::vector<Expression> all = indices();
  for (const Dependency& dependency : after) {
    for (const auto& [from, to] : dependency.turns) all.insert(all.end(), {from, to.value_or(from)});
  }
  return all;
}

std::int32_t Size::ranks() const {
  std::int64_t product = 1;
  for (const std::int32_t extent : extents) product = std::min<std::int64_t>(product * extent, 1 << 30);
  return static_cast<std::int32_t>(product);
}

std::vector<std::int64_t> Size::variables(std::int32_t rank) const {
  std::vector<std::int64_t> values;
  for (auto extent = extents.rbegin(); extent != extents.rend(); ++extent) {
    values.insert(values.begin(), {*extent, rank % *extent});
    rank /= *extent;
  }
  return values;
}

std::vector<std::string> Family::rank_variables() const {
  std::vector<std::string> names;
  for (const Dimension& dimension : dimensions) names.insert(names.end(), {dimension.size, dimension.index});
  return names;
}

std::int32_t Family::min_ranks() const {
  return Size(transformed(dimensions, &Dimension::least)).ranks();
}

bool Family::has_size(const Size& size) const {
  return std::ranges::equal(size.extents, dimensions, std::greater_equal(), {}, &Dimension::least) &&
         holds(sizes, size.variables());
}

std::vector<Size> Family::sizes_at(std::int32_t level) const {
  std::vector<Size> found;
  collect_sizes(*this, {}, level, std::minus(), found);
  return found;
}

std::vector<Size> Family::sizes_with(std::int32_t ranks) const {
  std::vector<Size> found;
  collect_sizes(
      *this, {}, ranks,
      [](std::int32_t whole, std::int32_t extent) { return whole % extent == 0 ? whole / extent : 0; }, found);
  return found;
}

std::string Family::level_name() const {
  return join(transformed(dimensions, &Dimension::size), "+");
}

std::string Family::size_text(const Size& size) const {
  std::vector<std::string> parts;
  parts.reserve(dimensions.size());
  for (const Dimension& dimension : dimensions)
    parts.push_back(fmt::format("{} = {}", dimension.size, size.extents.at(parts.size())));
  return listed(parts);
}

std::vector<std::string> Family::least_extents_text() const {
  return transformed(dimensions, [](const Dimension& one) { return fmt::format("{} >= {}", one.size, one.least); });
}

std::string Family::sizes_text() const {
  std::vector<std::string> parts;
  if (dimensions.size() > 1)
    parts = concatenated({"n = " + join(transformed(dimensions, &Dimension::size), "*")}, least_extents_text());
  if (!sizes.empty()) parts.push_back(guard_text(sizes, rank_variables()));
  return join(parts, ", ");
}

}  // namespace chunkproof::inline ir
