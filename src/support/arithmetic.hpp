// Integers that have a value and remember how it was computed from some unknowns, as in concolic execution. One
// formula for an address thus serves a call of one size, and a question to the solver about all sizes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "support/id.hpp"

namespace chunkproof::inline support {

using TermId = Id<struct TermTag>;

/// Terms of linear integer arithmetic, each stored once and after its operands.
class Arithmetic {
 public:
  enum class Operator : std::uint8_t {
    number,
    unknown,
    sum,
    product,
    quotient,
    choice,
    at_most,
    conjunction,
    disjunction,
    negation,
  };
  struct Node {
    Operator what = Operator::number;
    /// The number, the unknown's index, or the factor or divisor.
    std::int64_t constant = 0;
    std::array<Maybe<TermId>, 3> operands;

    auto operator<=>(const Node&) const = default;
  };

  TermId add(const Node& node);
  const Node& operator[](TermId term) const { return nodes_[term.index()]; }

 private:
  std::vector<Node> nodes_;
  std::map<Node, TermId> known_;
};

struct Amount {
  Amount(std::int64_t number = 0) : value(number) {}  // NOLINT(google-explicit-constructor): mixes with numbers
  Amount(std::int64_t number, Arithmetic& owner, const Arithmetic::Node& node)
      : value(number), arithmetic(&owner), term(owner.add(node)) {}

  std::int64_t value;
  /// Null if it depends on no unknown.
  Arithmetic* arithmetic = nullptr;
  TermId term;
};

struct Condition {
  /// 1 or 0.
  Amount truth;

  bool holds() const { return truth.value != 0; }
  bool is_constant() const { return truth.arithmetic == nullptr; }
};

Amount unknown(Arithmetic& arithmetic, std::size_t index, std::int64_t value);

Amount operator+(const Amount& one, const Amount& other);
Amount operator*(const Amount& amount, std::int64_t factor);
/// Needs an amount that is not negative, and a positive divisor.
Amount operator/(const Amount& amount, std::int64_t divisor);
Amount choice(const Condition& condition, const Amount& if_so, const Amount& otherwise);
Condition operator<=(const Amount& one, const Amount& other);
Condition operator&&(const Condition& one, const Condition& other);
Condition operator||(const Condition& one, const Condition& other);
Condition operator!(const Condition& condition);

inline Condition known(bool holds) {
  return {holds ? 1 : 0};
}
inline Amount operator-(const Amount& one, const Amount& other) {
  return one + other * -1;
}
inline Amount operator%(const Amount& amount, std::int64_t divisor) {
  return amount - amount / divisor * divisor;
}
inline Condition operator<(const Amount& one, const Amount& other) {
  return !(other <= one);
}
inline Condition are_equal(const Amount& one, const Amount& other) {
  return one <= other && other <= one;
}
inline Condition is_multiple(const Amount& amount, std::int64_t divisor) {
  return amount % divisor <= 0;
}
inline Amount smaller(const Amount& one, const Amount& other) {
  return choice(one <= other, one, other);
}

}  // namespace chunkproof::inline support
