#include "ir/family/expression.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/names.hpp"

namespace chunkproof::inline ir {

struct Expression::Node {
  Op op;
  std::int64_t number;
  std::vector<Expression> operands;
};

Expression::Expression(Op op, std::int64_t number, std::vector<Expression> operands)
    : node_(std::make_shared<const Node>(Node{op, number, std::move(operands)})) {}

Expression::Op Expression::op() const {
  return node_->op;
}

std::int64_t Expression::number() const {
  return node_->number;
}

const std::vector<Expression>& Expression::operands() const {
  return node_->operands;
}

std::int64_t Expression::evaluate(std::span<const std::int64_t> variables) const {
  if (op() == Op::constant) return number();
  if (op() == Op::variable) return variables[static_cast<std::size_t>(number())];
  const std::int64_t left = operands().front().evaluate(variables);
  if (op() == Op::modulo || op() == Op::quotient || op() == Op::remainder) {
    const std::int64_t divisor = op() == Op::modulo ? variables[static_cast<std::size_t>(number())] : number();
    const bool rounds_up = left % divisor < 0;
    return op() == Op::quotient ? left / divisor - (rounds_up ? 1 : 0) : left % divisor + (rounds_up ? divisor : 0);
  }
  const std::int64_t right = op() == Op::scale ? number() : operands().back().evaluate(variables);
  if (op() == Op::min || op() == Op::max) return op() == Op::min ? std::min(left, right) : std::max(left, right);
  std::int64_t result = 0;
  if ((op() == Op::add && __builtin_add_overflow(left, right, &result)) ||
      (op() == Op::subtract && __builtin_sub_overflow(left, right, &result)) ||
      ((op() == Op::scale || op() == Op::shape) && __builtin_mul_overflow(left, right, &result)) ||
      (op() == Op::cell && (__builtin_mul_overflow(left, operands()[1].evaluate(variables), &result) ||
                            __builtin_add_overflow(result, right, &result)))) {
    throw InputError("an expression's value does not fit in 64 bits");
  }
  return result;
}

std::vector<Expression> Expression::coordinates() const {
  if (op() != Op::shape && op() != Op::cell) return {*this};
  std::vector<Expression> parts = operands().front().coordinates();
  parts.push_back(operands().back());
  return parts;
}

bool Expression::mentions(std::size_t variable) const {
  if (op() == Op::variable) return static_cast<std::size_t>(number()) == variable;
  return (op() == Op::modulo && variable == static_cast<std::size_t>(number())) ||
         std::ranges::any_of(operands(), [&](const Expression& operand) { return operand.mentions(variable); });
}

bool Expression::is_constant() const {
  return op() != Op::variable && op() != Op::modulo && std::ranges::all_of(operands(), &Expression::is_constant);
}

std::string Expression::text(std::span<const std::string> variable_names) const {
  const auto plain = [&](const Expression& operand) { return operand.text(variable_names); };
  const auto tight = [&](const Expression& operand) {
    const bool divides = operand.op() == Op::modulo || operand.op() == Op::quotient || operand.op() == Op::remainder;
    const bool is_loose = operand.op() == Op::add || operand.op() == Op::subtract || operand.op() == Op::scale ||
                          (divides && op() == Op::scale) || operand.number() < 0;
    return is_loose ? fmt::format("({})", plain(operand)) : plain(operand);
  };
  switch (op()) {
    case Op::constant:
      return std::to_string(number());
    case Op::variable:
      return variable_names[static_cast<std::size_t>(number())];
    case Op::add:
      return fmt::format("{}+{}", plain(operands()[0]), plain(operands()[1]));
    case Op::subtract:
      return fmt::format(
          "{}-{}", plain(operands()[0]),
          operands()[1].op() == Op::scale && operands()[1].number() > 0 ? plain(operands()[1]) : tight(operands()[1]));
    case Op::scale:
      return number() == -1 ? "-" + tight(operands()[0]) : fmt::format("{}*{}", number(), tight(operands()[0]));
    case Op::modulo:
      return fmt::format("{}%{}", tight(operands()[0]), variable_names[static_cast<std::size_t>(number())]);
    case Op::shape:
    case Op::cell:
      return fmt::format("{}, {}", plain(operands().front()), plain(operands().back()));
    case Op::quotient:
    case Op::remainder:
      return fmt::format("{}{}{}", tight(operands()[0]), op() == Op::quotient ? '/' : '%', number());
    default:
      return fmt::format("{}({}, {})", op() == Op::min ? "min" : "max", plain(operands()[0]), plain(operands()[1]));
  }
}

bool Comparison::holds(std::span<const std::int64_t> variables) const {
  const std::int64_t one = left.evaluate(variables);
  const std::int64_t other = right.evaluate(variables);
  if (relation == Relation::equal || relation == Relation::unequal)
    return (one == other) == (relation == Relation::equal);
  return relation == Relation::less ? one < other : one <= other;
}

std::string Comparison::text(std::span<const std::string> variable_names) const {
  constexpr Names<Relation, 4> signs{{"==", "!=", "<", "<="}};
  return fmt::format("{} {} {}", left.text(variable_names), signs[relation], right.text(variable_names));
}

bool holds(const Guard& guard, std::span<const std::int64_t> variables) {
  bool all_hold = true;
  for (const Comparison& comparison : guard) {
    if (comparison.follows_or && all_hold) return true;
    all_hold = (all_hold || comparison.follows_or) && comparison.holds(variables);
  }
  return all_hold;
}

std::string guard_text(const Guard& guard, std::span<const std::string> variable_names) {
  std::string text;
  for (const Comparison& comparison : guard) {
    if (!text.empty()) text += comparison.follows_or ? " or " : " and ";
    text += comparison.text(variable_names);
  }
  return text;
}

}  // namespace chunkproof::inline ir
