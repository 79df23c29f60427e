#include "encodings/family/powers.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/names.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::encodings::family {
namespace {

enum class Function : std::uint8_t { power, rounded_down, logarithm, exclusive_or, parting_bit };
constexpr Names<Function, 5> function_names{{"power", "rounded", "log", "xor", "parting"}};

z3::expr applied(Function function, std::initializer_list<z3::expr> arguments) {
  z3::context& context = arguments.begin()->ctx();
  const std::vector<z3::sort> domain(arguments.size(), context.int_sort());
  const auto arity = static_cast<unsigned>(arguments.size());
  return context.function(std::string(function_names[function]).c_str(), arity, domain.data(), context.int_sort())(
      arity, arguments.begin());
}

Function function_of(const z3::expr& power_term) {
  return *function_names.find(power_term.decl().name().str());
}

void collect_parts(const z3::expr& part, std::set<unsigned>& seen, std::vector<z3::expr>& parts) {
  if (!part.is_app() || !seen.insert(part.id()).second) return;
  for (unsigned index = 0; index < part.num_args(); ++index) collect_parts(part.arg(index), seen, parts);
  parts.push_back(part);
}

z3::expr is_apart(const z3::expr& gap, const z3::expr& unit) {
  return gap == 0 || gap == unit || gap == -unit || gap >= 2 * unit || gap <= -2 * unit;
}

}  // namespace

z3::expr power(const z3::expr& exponent) {
  return applied(Function::power, {exponent});
}

z3::expr rounded_down(const z3::expr& number, const z3::expr& exponent) {
  return applied(Function::rounded_down, {number, exponent});
}

z3::expr flipped(const z3::expr& number, const z3::expr& exponent) {
  const z3::expr is_clear = rounded_down(number, exponent) == rounded_down(number, exponent + 1);
  return z3::ite(is_clear, number + power(exponent), number - power(exponent));
}

z3::expr logarithm(const z3::expr& number) {
  return applied(Function::logarithm, {number});
}

z3::expr exclusive_or(const z3::expr& one, const z3::expr& other) {
  return applied(Function::exclusive_or, {one, other});
}

z3::expr parting_bit(const z3::expr& one, const z3::expr& other) {
  return applied(Function::parting_bit, {one, other});
}

bool is_power_term(const z3::expr& term) {
  return term.is_app() && term.num_args() > 0 && term.decl().decl_kind() == Z3_OP_UNINTERPRETED;
}

bool is_exponent_of(const z3::expr& power_term, unsigned argument) {
  return function_of(power_term) == (argument == 0 ? Function::power : Function::rounded_down);
}

std::vector<z3::expr> parts_of(const z3::expr& whole) {
  std::set<unsigned> seen;
  std::vector<z3::expr> parts;
  collect_parts(whole, seen, parts);
  return parts;
}

z3::expr rewritten(const z3::expr& whole, const std::function<z3::expr(const z3::expr&)>& replace) {
  std::map<unsigned, z3::expr> done;
  const auto result_for = [&](const z3::expr& part) { return part.is_app() ? done.at(part.id()) : part; };
  for (const z3::expr& part : parts_of(whole)) {
    z3::expr_vector arguments(whole.ctx());
    for (unsigned index = 0; index < part.num_args(); ++index) arguments.push_back(result_for(part.arg(index)));
    const z3::expr rebuilt = arguments.empty() ? part : part.decl()(arguments);
    done.emplace(part.id(), part.decl().decl_kind() == Z3_OP_UNINTERPRETED ? replace(rebuilt) : rebuilt);
  }
  return result_for(whole);
}

std::int64_t real_value(const z3::expr& power_term, std::int64_t first, std::int64_t last) {
  constexpr std::int64_t largest_exponent = 60;
  const auto highest_bit = [](std::int64_t bits) {
    return static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(bits))) - 1;
  };
  const std::int64_t unit = last < 0 ? 0 : std::int64_t{1} << std::min(last, largest_exponent);
  switch (function_of(power_term)) {
    case Function::power:
      return unit;
    case Function::rounded_down:
      return last < 0 ? first : first & -unit;
    case Function::logarithm:
      return first < 1 ? 0 : highest_bit(first);
    case Function::exclusive_or:
      return first ^ last;
    default:
      return (first < 0) == (last < 0) ? highest_bit(first ^ last) : -1;
  }
}

z3::expr PowerNames::named(const z3::expr& whole) {
  return rewritten(whole, [&](const z3::expr& part) {
    if (!is_power_term(part)) return part;
    const z3::expr term = part.simplify();
    const auto [known, is_new] = places_.try_emplace(term.id(), terms_.size());
    if (is_new) {
      const std::string name = fmt::format("{}_{}_{}", function_names[function_of(term)], prefix_, terms_.size());
      terms_.push_back({term, formula_.integer(name)});
    }
    return terms_[known->second].name;
  });
}

z3::expr PowerNames::own_laws(const Named& one) {
  const z3::expr& value = one.name;
  const z3::expr first = one.term.arg(0);
  const z3::expr last = one.term.arg(one.term.num_args() - 1);
  switch (function_of(one.term)) {
    case Function::power:
      return z3::ite(last >= 0, value >= 1 && value >= 2 * last, value == 0) && (last != 0 || value == 1) &&
             (last != 1 || value == 2);
    case Function::rounded_down:
      return z3::ite(last < 0, value == first, value <= first && first < value + power(last));
    case Function::logarithm:
      return z3::ite(first < 1, value == 0, value >= 0 && power(value) <= first && first < 2 * power(value));
    case Function::exclusive_or:
      return (value == 0) == (first == last) && (value == first) == (last == 0) && (value == last) == (first == 0);
    default:
      return z3::ite((first < 0) != (last < 0), value == -1,
                     value >= -1 && rounded_down(first, value + 1) == rounded_down(last, value + 1) &&
                         (value < 0 || rounded_down(first, value) != rounded_down(last, value)));
  }
}

std::vector<z3::expr> PowerNames::laws_of_xor(const Named& one, const Named& other) {
  std::vector<z3::expr> facts;
  // Any two of these give the third.
  const std::array triple{one.term.arg(0), one.term.arg(1), one.name};
  for (std::size_t last = 0; last < 3; ++last) {
    const z3::expr& left = triple.at((last + 1) % 3);
    const z3::expr& right = triple.at((last + 2) % 3);
    const auto fits = [&](const z3::expr& number) { return number >= 0 && number < other.name; };
    if (function_of(other.term) == Function::power)
      facts.push_back(!fits(left) || !fits(right) || fits(triple.at(last)));
    if (function_of(other.term) != Function::exclusive_or) continue;
    const std::array theirs{other.term.arg(0), other.term.arg(1), other.name};
    for (std::array<std::size_t, 3> order{0, 1, 2};;) {
      facts.push_back(left != theirs.at(order[0]) || right != theirs.at(order[1]) ||
                      triple.at(last) == theirs.at(order[2]));
      if (!std::ranges::next_permutation(order).found) break;
    }
  }
  return facts;
}

// Two multiples of powers of two differ by a multiple of the smaller power. And the runs of that length which they
// begin are disjoint, or else one holds the other.
void PowerNames::add_laws_of_multiples() {
  for (const auto& [term, name] : std::vector(terms_)) {
    if (function_of(term) != Function::power && function_of(term) != Function::rounded_down) continue;
    const Multiple one{name, function_of(term) == Function::power ? name : named(power(term.arg(1)))};
    laws_of_pairs_.push_back(is_apart(one.value, one.unit));
    for (const int divisor : {2, 4}) laws_of_pairs_.push_back(one.unit < divisor || z3::mod(one.value, divisor) == 0);
    for (const Multiple& other : multiples_) {
      const z3::expr gap = one.value - other.value;
      laws_of_pairs_.push_back(one.unit > other.unit || is_apart(gap, one.unit));
      laws_of_pairs_.push_back(one.unit <= other.unit || is_apart(gap, other.unit));
      laws_of_pairs_.push_back(gap >= other.unit || -gap >= one.unit || (gap >= 0 && gap + one.unit <= other.unit) ||
                               (gap <= 0 && other.unit - gap <= one.unit));
    }
    multiples_.push_back(one);
  }
}

z3::expr PowerNames::laws() {
  // Exponents in a family's text differ by a turn or two, so sums of those differences stay within this.
  constexpr int largest_distance = 4;
  std::vector<z3::expr> facts;
  while (facts.size() < terms_.size()) facts.push_back(named(own_laws(terms_[facts.size()])));
  for (const Named& one : terms_) {
    for (const Named& other : terms_) {
      if (&one == &other) continue;
      if (function_of(one.term) == Function::exclusive_or)
        std::ranges::move(laws_of_xor(one, other), std::back_inserter(laws_of_pairs_));
      if (function_of(one.term) != Function::power || function_of(other.term) != Function::power) continue;
      const z3::expr low = one.term.arg(0);
      const z3::expr high = other.term.arg(0);
      facts.push_back(low > high || one.name <= other.name);
      for (int distance = 1; distance <= largest_distance; ++distance) {
        const z3::expr scaled = (1 << distance) * one.name;
        std::vector<z3::expr>& list = distance == 1 ? facts : laws_of_pairs_;
        list.push_back(z3::ite(high >= low + distance, other.name >= scaled, low < 0 || 2 * other.name <= scaled));
      }
    }
  }
  add_laws_of_multiples();
  return formula_.all_of(facts);
}

std::vector<z3::expr> PowerNames::broken_laws(Assignment& model) const {
  std::vector<z3::expr> broken;
  std::ranges::copy_if(laws_of_pairs_, std::back_inserter(broken), [&](const auto& law) { return !model.holds(law); });
  return broken.empty() ? broken_laws_of_triples(model) : broken;
}

// A sum or difference of three multiples is a multiple of their smallest unit, so it does not lie strictly between q
// and q+1 units. The model only picks the three and q: the law is true for any choice.
std::vector<z3::expr> PowerNames::broken_laws_of_triples(Assignment& model) const {
  // A model can evade laws for ever larger q without end, and many laws at once slow Z3 down more than they help.
  constexpr std::int64_t largest_quotient = 3;
  constexpr std::size_t most_laws = 8;
  std::multimap<std::int64_t, Multiple> by_unit;
  const auto add = [&](const Multiple& one) {
    if (model.value(one.unit) > 1) by_unit.emplace(model.value(one.unit), one);
  };
  for (const Multiple& one : multiples_) {
    add(one);
    if (!z3::eq(one.value, one.unit)) continue;
    // A number whose two bits from k on are known lies up to three times 2**k above a multiple.
    add({2 * one.value, 2 * one.unit});
    add({3 * one.value, one.unit});
  }
  const std::vector<Multiple> all = transformed(by_unit, [](const auto& entry) { return entry.second; });
  const std::vector<std::int64_t> units = transformed(by_unit, [](const auto& entry) { return entry.first; });
  const std::vector<std::int64_t> values = transformed(all, [&](const auto& one) { return model.value(one.value); });
  std::multimap<std::int64_t, z3::expr> by_quotient;
  const auto try_sum = [&](std::size_t first, int sign, std::size_t second, int other_sign, std::size_t third) {
    const std::int64_t sum = values[first] + sign * values[second] + other_sign * values[third];
    const std::int64_t quotient = std::abs(sum) / units[first];
    if (sum % units[first] == 0 || quotient > largest_quotient || by_quotient.count(quotient) >= most_laws) return;
    const z3::expr& unit = all[first].unit;
    const z3::expr term = all[first].value + sign * all[second].value + other_sign * all[third].value;
    const int below = static_cast<int>(sum < 0 ? -quotient - 1 : quotient);
    by_quotient.emplace(quotient, all[second].unit < unit || all[third].unit < unit || term <= below * unit ||
                                      term >= (below + 1) * unit);
  };
  for (std::size_t first = 0; first < all.size(); ++first) {
    for (std::size_t second = first + 1; second < all.size(); ++second) {
      tick(all.size());
      for (std::size_t third = second + 1; third < all.size(); ++third) {
        for (const auto& [sign, other_sign] : {std::pair(1, -1), std::pair(-1, 1), std::pair(-1, -1)})
          try_sum(first, sign, second, other_sign, third);
      }
    }
  }
  std::vector<z3::expr> laws;
  for (const auto& [quotient, law] : by_quotient) {
    if (quotient == by_quotient.begin()->first) laws.push_back(law);
  }
  return laws;
}

z3::expr PowerNames::definitions(int bits) {
  ensure(bits < 60, "the powers in a definition fit 64 bits");
  const auto unit = [&](int bit) { return formula_.context().int_val(std::int64_t{1} << bit); };
  std::vector<z3::expr> facts;
  for (const auto& [term, name] : terms_) {
    const z3::expr first = term.arg(0);
    const z3::expr last = term.arg(term.num_args() - 1);
    if (function_of(term) == Function::power) {
      for (int bit = 0; bit <= bits; ++bit)
        facts.push_back(z3::ite(last <= bit, name <= unit(bit), name >= unit(bit + 1)));
    } else if (function_of(term) == Function::rounded_down) {
      const z3::expr times = formula_.integer(fmt::format("times{}_{}", bits, name.to_string()));
      for (int bit = 1; bit <= bits; ++bit) facts.push_back(last != bit || name == unit(bit) * times);
    } else if (function_of(term) == Function::exclusive_or) {
      z3::expr_vector digits(formula_.context());
      for (int bit = 0; bit <= bits; ++bit)
        digits.push_back((bit == bits ? -unit(bit) : unit(bit)) * z3::mod(first / unit(bit) + last / unit(bit), 2));
      const auto fits = [&](const z3::expr& number) { return -unit(bits) <= number && number < unit(bits); };
      facts.push_back(!fits(first) || !fits(last) || name == z3::sum(digits));
    }
  }
  return formula_.all_of(facts);
}

}  // namespace chunkproof::encodings::family
