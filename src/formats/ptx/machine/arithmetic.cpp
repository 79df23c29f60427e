#include "formats/ptx/machine/arithmetic.hpp"

#include <algorithm>

#include "formats/ptx/syntax/kernel.hpp"

namespace chunkproof::ptx {
namespace {

Value blurred(std::span<const Value> sources, Payloads& payloads) {
  return Value::filled_with(payloads.blur(sources));
}

/// Packs or unpacks a vector, or copies.
void move_parts(unsigned bytes, std::span<const Value> sources, std::span<Value> results) {
  const std::size_t source_size = bytes / sources.size();
  const std::size_t result_size = bytes / results.size();
  std::ranges::fill(results, Value());
  for (std::size_t at = 0; at < bytes; ++at)
    results[at / result_size].bytes[at % result_size] = sources[at / source_size].bytes[at % source_size];
}

/// Whether payload and a number are known to differ.
bool differs_from(const Value& value, const Value& constant, unsigned size, Payloads& payloads) {
  const auto bytes = std::span(value.bytes).first(size);
  const std::optional<std::uint64_t> number = number_in(std::span(constant.bytes).first(size));
  if (!number) return false;
  for (unsigned at = 0; at < size; ++at) {
    if (is_number(bytes[at]) && bytes[at] != constant.bytes[at]) return true;
  }
  if (!payloads.host().sentinel || !std::ranges::all_of(bytes, is_payload)) return false;
  // A part of an element can equal a part of the sentinel.
  const unsigned element_size = size_of(payloads[*datum_of(bytes.back())].element);
  if (bytes.front() % 8 != 0 || bytes.back() % 8 != element_size - 1) return false;
  // It may be written as a negative number.
  Value sign_extended = Value::of(*number);
  sign_extended.resize(size, true);
  return number == payloads.host().sentinel || sign_extended.number() == payloads.host().sentinel;
}

std::optional<bool> comparison(const Instruction& test, const Value& left, const Value& right, Payloads& payloads) {
  const std::optional<std::uint64_t> one = number_in(std::span(left.bytes).first(test.type.bytes));
  const std::optional<std::uint64_t> other = number_in(std::span(right.bytes).first(test.type.bytes));
  if (one && other) return (test.type.is_floating() ? floating_comparison : integer_comparison)(test, *one, *other);
  const bool tests_bits = !test.type.is_floating() && (test.has(Modifier::eq) || test.has(Modifier::ne));
  if (tests_bits &&
      (differs_from(left, right, test.type.bytes, payloads) || differs_from(right, left, test.type.bytes, payloads)))
    return test.has(Modifier::ne);
  return std::nullopt;
}

/// The second result has the opposite answer. A third source is combined with each.
void compare_into(const Instruction& test, std::span<const Value> sources, std::span<Value> results,
                  Payloads& payloads) {
  const std::optional<bool> answer = comparison(test, sources[0], sources[1], payloads);
  for (std::size_t at = 0; at < results.size(); ++at) {
    results[at] = answer ? Value::of(*answer == (at == 0) ? 1 : 0) : blurred(sources.first(2), payloads);
    if (sources.size() < 3) continue;
    Instruction combine{.name = test.has(Modifier::both)     ? "and.pred"
                                : test.has(Modifier::either) ? "or.pred"
                                                             : "xor.pred"};
    decode(combine);
    const std::array operands{results[at], sources[2]};
    compute(combine, operands, results.subspan(at, 1), payloads);
  }
}

std::optional<Value> space_test(const Instruction& test, std::optional<std::uint64_t> address) {
  if (!address || test.has(Modifier::constant)) return std::nullopt;
  const std::uint64_t window = *address / window_bytes * window_bytes;
  if (test.has(Modifier::shared)) return Value::of(window == shared_window ? 1 : 0);
  if (test.has(Modifier::local)) return Value::of(window == local_window ? 1 : 0);
  if (test.has(Modifier::param)) return Value::of(window == parameter_window ? 1 : 0);
  return Value::of(window > parameter_window ? 1 : 0);
}

std::optional<Value> single_result(const Instruction& instruction, std::span<const Value> sources, Payloads& payloads) {
  if (instruction.opcode == Opcode::blur && !instruction.type.is_floating()) return std::nullopt;
  if (instruction.opcode == Opcode::is_in_space) return space_test(instruction, sources[0].number());
  if (instruction.opcode == Opcode::select) {
    const std::optional<std::uint64_t> takes_first = sources[2].number();
    if (takes_first) return sources[*takes_first != 0 ? 0 : 1];
    return payloads.hold_the_same(sources[0].bytes, sources[1].bytes) && sources[0].number() ? std::optional(sources[0])
                                                                                             : std::nullopt;
  }
  if (instruction.type.is_floating() || instruction.source_type.is_floating())
    return floating_result(instruction, sources, payloads);

  std::array<std::uint64_t, 4> numbers{};
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const std::optional<std::uint64_t> number = sources[at].number();
    if (!number) return moved_bytes(instruction, sources, payloads);
    numbers[at] = *number;
  }
  return integer_result(instruction, numbers);
}

}  // namespace

void compute(const Instruction& instruction, std::span<const Value> sources, std::span<Value> results,
             Payloads& payloads) {
  if (instruction.opcode == Opcode::move) {
    move_parts(instruction.type.bytes, sources, results);
  } else if (instruction.opcode == Opcode::compare) {
    compare_into(instruction, sources, results, payloads);
  } else if (!results.empty()) {
    const std::optional<Value> result = single_result(instruction, sources, payloads);
    results[0] = result ? *result : blurred(sources, payloads);
  }
  if (instruction.type.of == Type::Class::predicate && is_number(results[0].bytes[0])) results[0].bytes[0] &= 1U;
}

Value updated(const Instruction& atomic, const Value& old, const Value& operand, Payloads& payloads) {
  using enum Modifier;
  if (atomic.has(exch) || atomic.has(cas)) return operand;
  const std::array sources{old, operand};
  if (atomic.has(inc) || atomic.has(dec)) {
    const std::optional<std::uint64_t> count = old.number();
    const std::optional<std::uint64_t> bound = number_in(std::span(operand.bytes).first(atomic.type.bytes));
    if (!count || !bound) return blurred(sources, payloads);
    if (atomic.has(inc)) return Value::of(*count >= *bound ? 0 : *count + 1);
    return Value::of(*count == 0 || *count > *bound ? *bound : *count - 1);
  }
  Instruction operation{.opcode = Opcode::blur, .type = atomic.type, .source_type = atomic.type};
  if (atomic.has(add)) operation.opcode = Opcode::add;
  if (atomic.has(min)) operation.opcode = Opcode::minimum;
  if (atomic.has(max)) operation.opcode = Opcode::maximum;
  if (atomic.has(both) || atomic.has(either) || atomic.has(one_of)) {
    operation.opcode = Opcode::logic;
    operation.table = atomic.has(both) ? 0xf0 & 0xcc : atomic.has(either) ? 0xf0 | 0xcc : 0xf0 ^ 0xcc;
  }
  Value result;
  compute(operation, sources, {&result, 1}, payloads);
  return result;
}

}  // namespace chunkproof::ptx
