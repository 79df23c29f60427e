#include "formats/ptx/launch/expression.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "formats/ptx/syntax/tokens.hpp"

namespace chunkproof::ptx {
namespace {

bool is_word_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

class Evaluation {
 public:
  Evaluation(std::string_view text, const Bindings& bindings, const JsonInput& field)
      : text_(text), rest_(trimmed(text)), bindings_(bindings), field_(field) {}

  std::int64_t run() && {
    const std::int64_t value = comparison();
    if (!rest_.empty()) reject(fmt::format("cannot go on with {}", in_quotes(rest_)));
    return value;
  }

 private:
  [[noreturn]] void reject(std::string_view why) const { field_.reject(fmt::format("{} {}", in_quotes(text_), why)); }

  bool take_if(std::string_view sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_ = trimmed(rest_.substr(sign.size()));
    return true;
  }

  void expect(std::string_view sign) {
    if (!take_if(sign)) reject(fmt::format("lacks a {}", in_quotes(sign)));
  }

  void refuse_if(bool overflows) const {
    if (overflows) reject("does not fit 64 bits");
  }

  std::int64_t comparison() {
    const std::int64_t left = sum();
    if (take_if("==")) return left == sum() ? 1 : 0;
    if (take_if("!=")) return left != sum() ? 1 : 0;
    if (take_if("<=")) return left <= sum() ? 1 : 0;
    if (take_if(">=")) return left >= sum() ? 1 : 0;
    if (take_if("<")) return left < sum() ? 1 : 0;
    if (take_if(">")) return left > sum() ? 1 : 0;
    return left;
  }

  std::int64_t sum() {
    std::int64_t value = product();
    while (true) {
      if (take_if("+")) {
        refuse_if(__builtin_add_overflow(value, product(), &value));
      } else if (take_if("-")) {
        refuse_if(__builtin_sub_overflow(value, product(), &value));
      } else {
        return value;
      }
    }
  }

  /// Rounds down.
  std::int64_t quotient(std::int64_t dividend, std::int64_t divisor) const {
    if (divisor == 0) reject("divides by zero");
    refuse_if(dividend == std::numeric_limits<std::int64_t>::min());
    const bool is_rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
    return dividend / divisor - (is_rounded_up ? 1 : 0);
  }

  std::int64_t product() {
    std::int64_t value = factor();
    while (true) {
      if (take_if("*")) {
        refuse_if(__builtin_mul_overflow(value, factor(), &value));
      } else if (take_if("//") || take_if("/")) {
        value = quotient(value, factor());
      } else if (take_if("%")) {
        const std::int64_t divisor = factor();
        const bool is_rounded_up = quotient(value, divisor) != value / divisor;
        value = value % divisor + (is_rounded_up ? divisor : 0);
      } else {
        return value;
      }
    }
  }

  std::int64_t factor() {
    if (++depth_ > limits::nesting) reject("nests too deep");
    std::int64_t value = 0;
    if (take_if("-")) {
      refuse_if(__builtin_sub_overflow(0, factor(), &value));
    } else if (take_if("(")) {
      value = comparison();
      expect(")");
    } else {
      value = word_value(take_word());
    }
    --depth_;
    return value;
  }

  std::string_view take_word() {
    const std::string_view word = rest_.substr(0, std::ranges::find_if_not(rest_, is_word_character) - rest_.begin());
    if (word.empty()) reject(rest_.empty() ? "ends too early" : fmt::format("cannot go on with {}", in_quotes(rest_)));
    take_if(word);
    return word;
  }

  std::int64_t word_value(std::string_view word) {
    if (!is_name(word)) {
      const bool is_octal = word.size() > 1 && word[0] == '0' && std::isdigit(static_cast<unsigned char>(word[1])) != 0;
      const std::optional<std::uint64_t> bits = is_octal ? std::nullopt : integer_in(word);
      if (!bits) reject(fmt::format("has {}, which is no number", in_quotes(word)));
      return static_cast<std::int64_t>(*bits);
    }
    if (take_if("(")) return call(word);
    if (const auto found = bindings_.numbers.find(word); found != bindings_.numbers.end()) return found->second;

    GlobalAddress address{allocation_named(word), bindings_.rank};
    if (take_if("[")) {
      const std::int64_t rank = comparison();
      if (rank < 0 || rank >= bindings_.ranks)
        reject(fmt::format("names rank {}, and there are {}", rank, bindings_.ranks));
      address.rank = Rank(rank);
      expect("]");
    }
    return static_cast<std::int64_t>(address.address());
  }

  std::int64_t call(std::string_view function) {
    if (function == "multicast") {
      const GlobalAddress address{allocation_named(take_word()), all_ranks};
      expect(")");
      return static_cast<std::int64_t>(address.address());
    }
    if (function != "min" && function != "max" && function != "cdiv")
      reject(fmt::format("calls {}; the functions are min, max, cdiv and multicast", in_quotes(function)));
    std::int64_t value = comparison();
    expect(",");
    do {
      const std::int64_t other = comparison();
      if (function == "cdiv") {
        const std::int64_t rounded_down = quotient(value, other);
        value = rounded_down + (value % other == 0 ? 0 : 1);
      } else {
        value = function == "min" ? std::min(value, other) : std::max(value, other);
      }
    } while (function != "cdiv" && take_if(","));
    expect(")");
    return value;
  }

  AllocationId allocation_named(std::string_view name) const {
    if (bindings_.allocations != nullptr && bindings_.allocations->contains(name))
      return bindings_.allocations->find(name)->second;
    std::vector<std::string> known = transformed(bindings_.numbers, [](const auto& entry) { return entry.first; });
    if (bindings_.allocations != nullptr) {
      for (const auto& [other, allocation] : *bindings_.allocations) known.push_back(other);
    }
    reject(fmt::format("names {}, which means nothing here; the names are {}", in_quotes(name), listed(known)));
  }

  std::string_view text_;
  std::string_view rest_;
  const Bindings& bindings_;
  const JsonInput& field_;
  std::size_t depth_ = 0;
};

}  // namespace

std::int64_t evaluate(std::string_view text, const Bindings& bindings, const JsonInput& field) {
  return Evaluation(text, bindings, field).run();
}

std::int64_t evaluate(const JsonInput& field, const Bindings& bindings) {
  if (field.is_text()) return evaluate(field.text(), bindings, field);
  if (field.is_unsigned_integer()) return static_cast<std::int64_t>(field.unsigned_integer());
  // A double holds every integer up to here.
  constexpr double exact = 0x1p53;
  const double number = field.number();
  if (std::abs(number) > exact || number != std::floor(number))
    field.reject("must be an integer, or a string with an expression");
  return static_cast<std::int64_t>(number);
}

std::int64_t evaluate_between(const JsonInput& field, const Bindings& bindings, std::int64_t least, std::int64_t most) {
  const std::int64_t value = evaluate(field, bindings);
  if (value < least || value > most) field.reject(fmt::format("is {}, and must be from {} to {}", value, least, most));
  return value;
}

std::string with_values(const JsonInput& field, const Bindings& bindings) {
  std::string text = field.text();
  for (std::size_t open = text.find('{'); open != std::string::npos; open = text.find('{', open)) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) field.reject("lacks a \"}\"");
    const std::int64_t value = evaluate(text.substr(open + 1, close - open - 1), bindings, field);
    text.replace(open, close + 1 - open, std::to_string(value));
  }
  return text;
}

bool is_free_name(std::string_view name, const Bindings& bindings) {
  constexpr std::array<std::string_view, 9> taken{"rank", "ranks", "most", "count",    "call",
                                                  "min",  "max",   "cdiv", "multicast"};
  return is_name(name) && std::ranges::all_of(name, is_word_character) && std::ranges::count(taken, name) == 0 &&
         !bindings.numbers.contains(name) && (bindings.allocations == nullptr || !bindings.allocations->contains(name));
}

}  // namespace chunkproof::ptx
