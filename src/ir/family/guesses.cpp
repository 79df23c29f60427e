#include "ir/family/guesses.hpp"

#include <cstdlib>
#include <optional>

namespace chunkproof::inline ir {

Expression combination(const std::vector<Expression>& terms, const std::vector<std::int64_t>& factors) {
  using Op = Expression::Op;
  std::optional<Expression> sum;
  const auto add = [&](const Expression& term, std::int64_t factor) {
    const std::int64_t shown = sum ? std::abs(factor) : factor;
    Expression part = shown == 1 ? term : Expression(Op::scale, shown, {term});
    if (term.op() == Op::constant) part = Expression::constant(shown * term.number());
    sum = sum ? Expression(factor > 0 ? Op::add : Op::subtract, 0, {*sum, part}) : part;
  };
  // What is added comes first, then what is subtracted, then the constant.
  for (int pass = 0; pass < 3; ++pass) {
    for (std::size_t index = 0; index < terms.size(); ++index) {
      const int sign_pass = factors[index] > 0 ? 0 : 1;
      if (factors[index] != 0 && pass == (terms[index].op() == Op::constant ? 2 : sign_pass))
        add(terms[index], factors[index]);
    }
  }
  return sum.value_or(Expression());
}

}  // namespace chunkproof::inline ir
