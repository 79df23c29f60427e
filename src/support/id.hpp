// Numbers that cannot be mixed up with one another.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace chunkproof::inline support {

template <class Tag>
struct Id {
  std::int32_t value = 0;

  constexpr Id() = default;
  template <class Integer>
    requires std::is_integral_v<Integer>
  constexpr explicit Id(Integer number) : value(static_cast<std::int32_t>(number)) {}

  constexpr std::size_t index() const { return static_cast<std::size_t>(value); }
  constexpr auto operator<=>(const Id&) const = default;
};

/// An optional id in four bytes, for tables with an entry per event or cell. Holds no negative id.
template <class IdType>
class Maybe {
 public:
  constexpr Maybe() = default;
  constexpr Maybe(IdType id) : id_(id) {}  // NOLINT(google-explicit-constructor): converts as std::optional does
  constexpr explicit operator bool() const { return id_.value >= 0; }
  constexpr IdType operator*() const { return id_; }
  constexpr const IdType* operator->() const { return &id_; }
  constexpr auto operator<=>(const Maybe&) const = default;

 private:
  IdType id_{-1};
};

}  // namespace chunkproof::inline support
