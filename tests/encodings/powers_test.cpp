// A proof about powers of two is only as true as the laws that stand for them.
#include "encodings/family/powers.hpp"

#include "family/syntax/syntax.hpp"
#include "harness/assertions.hpp"
#include "support/random.hpp"

namespace chunkproof::harness {
namespace {

TEST_CASE("powers, remainders and xor obey their laws, and their definitions agree with what families compute") {
  using namespace encodings::family;
  const encodings::SolverCall call;
  encodings::Formula formula(encodings::Formula::Logic::integers, call);
  const std::vector<std::string> variables{"x", "y", "j", "k"};
  const std::vector<z3::expr> constants = formula.integers("v", variables.size());
  const z3::expr& x = constants[0];
  const z3::expr& y = constants[1];
  const z3::expr& j = constants[2];
  const z3::expr& k = constants[3];
  const std::vector<std::pair<std::string, z3::expr>> spellings{
      {"2**j", power(j)},           {"2**k", power(k)},        {"x - x % 2**j", rounded_down(x, j)},
      {"y ^ 2**k", flipped(y, k)},  {"log2(x)", logarithm(x)}, {"x ^ y", exclusive_or(x, y)},
      {"y ^ j", exclusive_or(y, j)}};
  PowerNames names(formula, "test");
  z3::expr_vector wanted(formula.context());
  for (const auto& [text, term] : spellings) wanted.push_back(names.named(term));
  const z3::expr parting = names.named(parting_bit(x, y));
  const z3::expr laws = names.laws();
  const z3::expr definitions = names.definitions(6);

  const auto model_of = [&](const z3::expr& fact) {
    formula.push();
    formula.require(fact);
    REQUIRE(formula.check() == encodings::Status::sat);
    const z3::model model = formula.model();
    formula.pop();
    return model;
  };

  Random random(0);
  std::vector<z3::expr> learnt;
  for (int trial = 0; trial < 300; ++trial) {
    // A model of the first laws alone is apt to break others. Those must hold of the real functions too.
    const z3::expr is_large = j == random.between(2, 9) && k == random.between(2, 9) && x == random.between(0, 999) &&
                              y == random.between(0, 999);
    Assignment loose(model_of(laws && is_large && formula.all_of(learnt)));
    std::ranges::copy(names.broken_laws(loose), std::back_inserter(learnt));
  }
  CHECK(learnt.size() > 50);
  for (int trial = 0; trial < 300; ++trial) {
    const int most = trial % 2 == 0 ? 4 : 31;
    const std::vector<std::int64_t> values{random.between(-most / 2, most), random.between(-most / 2, most),
                                           random.between(-2, 5), random.between(-2, 5)};
    CAPTURE(fmt::format("{}", fmt::join(values, " ")));
    // The laws alone would also let two numbers part past the bits that are defined.
    std::vector<z3::expr> facts{laws, definitions, parting < 6};
    for (std::size_t index = 0; index < values.size(); ++index)
      facts.push_back(constants[index] == formula.context().int_val(values[index]));
    const z3::model model = model_of(formula.all_of(facts));
    Assignment exact(model);
    CHECK(names.broken_laws(exact).empty());
    CHECK(model.eval(formula.all_of(learnt), true).is_true());
    for (std::size_t index = 0; index < spellings.size(); ++index) {
      const std::int64_t value =
          chunkproof::family::parse_expression(spellings[index].first, variables).evaluate(values);
      CHECK(model.eval(wanted[static_cast<int>(index)], true).get_numeral_int64() == value);
      CHECK(exact.value(spellings[index].second) == value);
    }
  }
}

}  // namespace
}  // namespace chunkproof::harness
