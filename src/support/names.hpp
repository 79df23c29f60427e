// Spellings of an enumeration, kept in one table for both directions.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::inline support {

/// `spellings` follows the order of the enumerators, which start at 0.
template <class Enum, std::size_t Count>
struct Names {
  std::array<std::string_view, Count> spellings;

  constexpr std::string_view operator[](Enum value) const { return spellings[static_cast<std::size_t>(value)]; }

  constexpr std::optional<Enum> find(std::string_view spelling) const {
    const auto found = std::find(spellings.begin(), spellings.end(), spelling);
    if (found == spellings.end()) return std::nullopt;
    return static_cast<Enum>(found - spellings.begin());
  }

  std::vector<std::string> of(const auto& values) const {
    return transformed(values, [&](Enum value) { return std::string((*this)[value]); });
  }

  /// "a, b or c".
  std::string choices() const { return listed({spellings.begin(), spellings.end()}, "or"); }
};

}  // namespace chunkproof::inline support
