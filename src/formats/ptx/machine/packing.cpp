// Kernels pack and unpack payload with integer instructions. These follow it for as long as it moves in whole bytes.
#include <algorithm>

#include "formats/ptx/machine/arithmetic.hpp"

namespace chunkproof::ptx {
namespace {

/// Nothing unless it is a number of bits that makes whole bytes.
std::optional<int> in_bytes(const Value& bits) {
  const std::optional<std::uint64_t> number = bits.number();
  return number && *number <= 64 && *number % 8 == 0 ? std::optional(static_cast<int>(*number / 8)) : std::nullopt;
}

Value extended(Value value, Type type) {
  value.resize(type.bytes, type.is_signed());
  return value;
}

/// Towards the top if `bytes` is positive. What comes in from above is `rest`.
Value shifted(const Value& value, int bytes, Byte rest = 0) {
  Value result;
  for (int at = 0; at < std::ssize(result.bytes); ++at) {
    const int from = at - bytes;
    if (from >= 0) result.bytes[at] = from < std::ssize(value.bytes) ? value.bytes[from] : rest;
  }
  return result;
}

/// The lower half of each.
Value joined(const Value& low, const Value& high) {
  Value result = low;
  std::copy_n(high.bytes.begin(), 4, result.bytes.begin() + 4);
  return result;
}

/// Each bit of the result depends on one bit of each source. So a byte that is no number does what 0x00 and 0xff do.
Byte bitwise_byte(std::uint8_t table, const std::array<Byte, 3>& bytes, unsigned mask, Payloads& payloads) {
  Byte unknown = 0;
  for (const Byte byte : bytes) {
    if (is_number(byte)) continue;
    if (unknown != 0 && (unknown != byte || !is_payload(byte))) return payloads.blur(bytes);
    unknown = byte;
  }
  const auto with = [&](Byte stand_in) {
    const auto at = [&](std::size_t index) { return is_number(bytes[index]) ? bytes[index] : stand_in; };
    return static_cast<Byte>(bitwise(table, at(0), at(1), at(2)) & mask);
  };
  if (with(0) == with(0xff)) return with(0);
  const bool is_kept = with(0) == 0 && with(0xff) == mask;
  return is_kept ? unknown : payloads.blur(bytes);
}

std::optional<Value> bitwise_bytes(const Instruction& instruction, std::span<const Value> sources, Payloads& payloads) {
  const std::optional<std::uint64_t> table = sources.size() == 4 ? sources[3].number() : instruction.table;
  if (!table) return std::nullopt;
  const unsigned mask = instruction.type.of == Type::Class::predicate ? 1 : 0xff;
  Value result;
  for (unsigned at = 0; at < instruction.type.bytes; ++at) {
    std::array<Byte, 3> bytes{};
    for (std::size_t source = 0; source < std::min(sources.size(), bytes.size()); ++source)
      bytes[source] = sources[source].bytes[at];
    result.bytes[at] = bitwise_byte(static_cast<std::uint8_t>(*table), bytes, mask, payloads);
  }
  return result;
}

/// A sum of integer payload, or of values that are nowhere both other than zero.
std::optional<Value> sum_of(const Value& left, const Value& right, unsigned size, Payloads& payloads) {
  Value result;
  const Element element = size == 4 ? Element::i32 : Element::i64;
  if (size == size_of(element)) {
    const Maybe<DatumId> one = payloads.datum_in(std::span(left.bytes).first(size), element);
    const Maybe<DatumId> other = payloads.datum_in(std::span(right.bytes).first(size), element);
    if (const Maybe<DatumId> sum = one && other ? payloads.add(*one, *other) : Maybe<DatumId>()) {
      for (unsigned at = 0; at < size; ++at) result.bytes[at] = byte_of(*sum, at);
      return result;
    }
  }
  for (unsigned at = 0; at < size; ++at) {
    if (left.bytes[at] != 0 && right.bytes[at] != 0) return std::nullopt;
    result.bytes[at] = std::max(left.bytes[at], right.bytes[at]);
  }
  return result;
}

std::optional<Value> product_of(const Instruction& instruction, const Value& left, const Value& right) {
  const Value one = extended(left, instruction.type);
  const Value other = extended(right, instruction.type);
  if (instruction.has(Modifier::hi)) return std::nullopt;
  for (int bytes = 0; bytes < static_cast<int>(instruction.type.bytes); ++bytes) {
    const std::uint64_t power = std::uint64_t{1} << (8 * bytes);
    if (other.number() == power) return shifted(one, bytes);
    if (one.number() == power) return shifted(other, bytes);
  }
  return std::nullopt;
}

std::optional<Value> permuted_bytes(const Value& pair, std::optional<std::uint64_t> selectors) {
  if (!selectors) return std::nullopt;
  Value result;
  for (unsigned at = 0; at < 4; ++at) {
    const std::uint64_t selector = *selectors >> (4 * at);
    Value byte{{pair.bytes[selector & 7U]}};
    byte.resize(1, true);
    result.bytes[at] = byte.bytes[(selector & 8U) != 0 ? 1 : 0];
  }
  return result;
}

std::optional<Value> funnelled(const Instruction& instruction, std::span<const Value> sources) {
  const std::optional<int> bytes = in_bytes(sources[2]);
  if (!bytes || *bytes >= 4) return std::nullopt;
  return shifted(joined(sources[0], sources[1]), instruction.has(Modifier::l) ? *bytes - 4 : -*bytes);
}

std::optional<Value> moved_field(const Instruction& instruction, std::span<const Value> sources) {
  const std::optional<int> position = in_bytes(sources[sources.size() - 2]);
  const std::optional<int> length = in_bytes(sources.back());
  if (!position || !length || *length == 0 || *position + *length > static_cast<int>(instruction.type.bytes))
    return std::nullopt;
  if (instruction.opcode == Opcode::extract_field) {
    Value field = shifted(sources[0], -*position);
    field.resize(static_cast<unsigned>(*length), instruction.type.is_signed());
    return field;
  }
  Value result = sources[1];
  std::copy_n(sources[0].bytes.begin(), *length, result.bytes.begin() + *position);
  return result;
}

}  // namespace

std::optional<Value> moved_bytes(const Instruction& instruction, std::span<const Value> sources, Payloads& payloads) {
  const Type type = instruction.type;
  if (instruction.has(Modifier::sat)) return std::nullopt;
  switch (instruction.opcode) {
    case Opcode::convert:
      return extended(extended(sources[0], instruction.source_type), type);
    case Opcode::logic:
      return bitwise_bytes(instruction, sources, payloads);
    case Opcode::shift_left:
    case Opcode::shift_right: {
      const std::optional<int> bytes = in_bytes(sources[1]);
      if (!bytes) return std::nullopt;
      const Value value = extended(sources[0], type);
      if (instruction.opcode == Opcode::shift_left) return shifted(value, *bytes);
      return shifted(value, -*bytes, type.is_signed() ? payloads.blur(std::span(value.bytes).last(1)) : 0);
    }
    case Opcode::funnel_shift:
      return funnelled(instruction, sources);
    case Opcode::permute:
      return permuted_bytes(joined(sources[0], sources[1]), sources[2].number());
    case Opcode::extract_field:
    case Opcode::insert_field:
      return moved_field(instruction, sources);
    case Opcode::add:
      return sum_of(sources[0], sources[1], type.bytes, payloads);
    case Opcode::multiply:
      return product_of(instruction, sources[0], sources[1]);
    case Opcode::multiply_add: {
      const std::optional<Value> product = product_of(instruction, sources[0], sources[1]);
      const unsigned size = std::min(8U, instruction.has(Modifier::wide) ? 2 * type.bytes : type.bytes);
      return product ? sum_of(*product, sources[2], size, payloads) : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace chunkproof::ptx
