// The linear solver, and the fitters that guess and lift with it.
#include "family/guessing/fitting.hpp"

#include <algorithm>
#include <functional>

#include "family/guessing/guessing.hpp"
#include "family/guessing/linear_span.hpp"
#include "family/lifting/entries.hpp"
#include "harness/assertions.hpp"
#include "support/lists.hpp"

namespace chunkproof::harness {
namespace {

namespace lifting = family::lifting;
using OfRank = std::function<std::int64_t(std::int64_t n, std::int64_t r)>;

std::vector<lifting::Observation> on_each_rank(const OfRank& value) {
  std::vector<lifting::Observation> seen;
  for (std::int64_t n = 6; n <= 12; ++n) {
    for (std::int64_t r = 0; r < n; ++r) seen.push_back({{n, r}, value(n, r)});
  }
  return seen;
}

lifting::Scope top_scope() {
  return {std::make_shared<const Family>(), false};
}

std::string spelling(const std::optional<Expression>& expression) {
  return expression ? expression->text(top_scope().names) : "none";
}

std::string guessed_value(const OfRank& value) {
  const std::vector<lifting::Observation> seen = on_each_rank(value);
  const auto point_of = [](const lifting::Observation& one) { return family::Point{one.variables, one.value}; };
  return spelling(family::fit(transformed(seen, point_of), {}));
}

std::string lifted_value(const OfRank& value) {
  return spelling(lifting::fit_value(on_each_rank(value), top_scope()));
}

std::string lifted_guard(const OfRank& is_inside) {
  lifting::Sides sides;
  for (const lifting::Observation& one : on_each_rank(is_inside)) sides.add(one.variables, one.value != 0);
  const std::optional<Guard> guard = lifting::fit_guard(sides, top_scope(), {});
  return guard ? guard_text(*guard, top_scope().names) : "none";
}

TEST_CASE("a span gives each dependent column by the earliest ones, in lowest terms") {
  family::LinearSpan span(3);
  span.add({2, 4, 3});
  CHECK(span.equations() == std::vector<family::LinearSpan::Row>{{-2, 1, 0}, {-3, 0, 2}});
  span.add({0, 1, 1});
  CHECK(span.equations().size() == 1);
  CHECK(span.contains({2, 5, 4}));
  CHECK_FALSE(span.contains({2, 5, 5}));
}

TEST_CASE("a span neither rounds nor wraps around, and drops an equation whose factors pass its limit") {
  constexpr std::int64_t huge = std::int64_t{1} << 62;
  family::LinearSpan span(2);
  span.add({huge / 4, huge});
  CHECK_FALSE(span.contains({huge / 4, huge + 1}));
  CHECK_FALSE(span.contains({huge, 0}));
  family::LinearSpan narrow(2, 3);
  narrow.add({1, 4});
  CHECK(narrow.equations().empty());
}

TEST_CASE("a guess has whole factors and at most one remainder by n") {
  CHECK(guessed_value([](auto n, auto r) { return 2 * n - r - 1; }) == "2*n-r-1");
  CHECK(guessed_value([](auto n, auto r) { return 3 * ((r + 1) % n); }) == "3*((r+1)%n)");
  CHECK(guessed_value([](auto n, auto r) { return n == 12 && r == 11 ? 1 : 0; }) == "none");
  const std::vector<std::int64_t> four{4, 0};
  const std::vector<std::int64_t> six{6, 0};
  const std::vector<std::int64_t> eight{8, 0};
  CHECK(spelling(family::fit({{four, 1002}, {six, 1003}, {eight, 1004}}, {})) == "none");
}

TEST_CASE("a lifted value may have one further term") {
  CHECK(lifted_value([](auto n, auto r) { return n + r / 3; }) == "n+r/3");
  CHECK(lifted_value([](auto /*n*/, auto r) { return r * r; }) == "none");
}

TEST_CASE("a lifted guard is short, and cannot list sizes") {
  CHECK(lifted_guard([](auto n, auto r) { return r >= 2 && r < n - 1; }) == "r != n-1 and r >= 2");
  CHECK(lifted_guard([](auto n, auto r) { return r == 0 || r == n - 1; }) == "r == 0 or r == n-1");
  CHECK(lifted_guard([](auto n, auto /*r*/) { return n == 9; }) == "none");
}

TEST_CASE("a fitted match holds just where the two steps meet") {
  // The turns of the receive are those of the send, but skip the rank's own number.
  family::MatchSamples samples;
  for (const lifting::Observation& one : on_each_rank([](auto n, auto /*r*/) { return n; })) {
    for (std::int64_t sent = 0; sent < one.value; ++sent) {
      for (std::int64_t received = 0; received <= one.value; ++received) {
        auto& side = received == sent + (sent < one.variables[variable_r] ? 0 : 1) ? samples.meeting : samples.apart;
        side.emplace_back(lifting::extended(one.variables, sent), lifting::extended(one.variables, received));
      }
    }
  }
  const std::vector<std::vector<Comparison>> pieces = family::fit_matches(samples, {}, {});
  const auto meets = [&](const family::PairSample& pair) {
    const auto is_met = [&](const Comparison& test) {
      const Expression sent = Expression::constant(test.left.evaluate(pair.first));
      return Comparison{sent, test.relation, test.right}.holds(pair.second);
    };
    return std::ranges::any_of(pieces, [&](const auto& piece) { return std::ranges::all_of(piece, is_met); });
  };
  CHECK(std::ranges::all_of(samples.meeting, meets));
  CHECK(std::ranges::none_of(samples.apart, meets));
}

TEST_CASE("repeats become a loop, which a shorter word may skip") {
  const auto pattern = lifting::common_pattern({{1, 2, 3, 2, 3, 4}, {1, 4}}, /*keeps_first_apart=*/false);
  REQUIRE(pattern.has_value());
  REQUIRE(pattern->items.size() == 3);
  CHECK(pattern->items[1].body.size() == 2);
  CHECK(pattern->positions[0][3].repeated_loop == 0);
  CHECK(pattern->positions[1][1].number == pattern->items[2].first);
}

}  // namespace
}  // namespace chunkproof::harness
