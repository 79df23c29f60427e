#include <algorithm>
#include <bit>

#include "formats/ptx/machine/arithmetic.hpp"

namespace chunkproof::ptx {
namespace {

/// It holds every operand of either sign.
__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

std::uint64_t low_bits(std::uint64_t count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

Wide as(Type type, std::uint64_t bits) {
  const unsigned width = 8 * type.bytes;
  const Wide value = bits & low_bits(width);
  return type.is_signed() && (value >> (width - 1)) != 0 ? value - (Wide{1} << width) : value;
}

Wide clamped_to(Type type, Wide value) {
  const Wide span = Wide{1} << (8 * type.bytes);
  return type.is_signed() ? std::clamp(value, -span / 2, span / 2 - 1) : std::clamp(value, Wide{0}, span - 1);
}

std::optional<Wide> product(const Instruction& instruction, Wide left, Wide right) {
  const UnsignedWide whole = static_cast<UnsignedWide>(left) * static_cast<UnsignedWide>(right);
  if (instruction.has(Modifier::sat)) return std::nullopt;
  if (instruction.has(Modifier::hi)) return static_cast<std::uint64_t>(whole >> (8 * instruction.type.bytes));
  return static_cast<std::uint64_t>(whole);
}

/// PTX defines a position and a length only up to 255. A GPU takes their low bytes, but not for a field of 64 bits.
bool is_field_defined(Type type, std::uint64_t position, std::uint64_t length) {
  return type.bytes < 8 || ((position | length) & low_bits(32)) <= 0xffU;
}

std::uint64_t field_of(Type type, std::uint64_t bits, std::uint64_t position, std::uint64_t length) {
  const std::uint64_t width = 8 * type.bytes;
  if (length == 0) return 0;
  const std::uint64_t kept = position >= width ? 0 : std::min(length, width - position);
  const std::uint64_t field = kept == 0 ? 0 : (bits >> position) & low_bits(kept);
  const bool is_negative = type.is_signed() && ((bits >> std::min(position + length - 1, width - 1)) & 1U) != 0;
  return is_negative ? field | ~low_bits(kept) : field;
}

std::uint64_t with_field(std::uint64_t field, std::uint64_t bits, std::uint64_t position, std::uint64_t length) {
  if (position >= 64) return bits;
  const std::uint64_t mask = low_bits(length) << position;
  return (bits & ~mask) | ((field << position) & mask);
}

std::uint64_t permuted(std::uint64_t bytes, std::uint64_t selectors) {
  std::uint64_t result = 0;
  for (unsigned at = 0; at < 4; ++at) {
    const std::uint64_t selector = selectors >> (4 * at);
    std::uint64_t byte = (bytes >> (8 * (selector & 7U))) & 0xffU;
    if ((selector & 8U) != 0) byte = byte >= 0x80 ? 0xff : 0;
    result |= byte << (8 * at);
  }
  return result;
}

std::uint64_t top_bit(const Instruction& instruction, Wide value) {
  const auto bits = static_cast<std::uint64_t>(value < 0 ? ~value : value);
  if (bits == 0) return low_bits(32);
  const std::uint64_t position = std::bit_width(bits) - 1;
  return instruction.has(Modifier::shiftamt) ? 8 * instruction.type.bytes - 1 - position : position;
}

std::uint64_t reversed(std::uint64_t bits, unsigned width) {
  std::uint64_t result = 0;
  for (unsigned bit = 0; bit < width; ++bit) result |= ((bits >> bit) & 1U) << (width - 1 - bit);
  return result;
}

std::optional<Wide> wide_result(const Instruction& instruction, const std::array<std::uint64_t, 4>& sources) {
  const Type type = instruction.type;
  const unsigned width = 8 * type.bytes;
  const Wide a = as(instruction.source_type, sources[0]);
  const Wide b = as(type, sources[1]);
  const std::uint64_t bits = sources[0] & low_bits(width);
  const std::uint64_t shift = std::min<std::uint64_t>(sources[1] & low_bits(32), width);
  const std::uint64_t pair = sources[1] << 32U | (sources[0] & low_bits(32));
  const auto saturated = [&](Wide value) { return instruction.has(Modifier::sat) ? clamped_to(type, value) : value; };
  switch (instruction.opcode) {
    case Opcode::convert:
      // Its register may be wider than its type.
      return as(type, static_cast<std::uint64_t>(saturated(a)));
    case Opcode::add:
      return saturated(a + b);
    case Opcode::subtract:
      return saturated(a - b);
    case Opcode::multiply:
      return product(instruction, a, b);
    case Opcode::multiply_add: {
      const std::optional<Wide> multiplied = product(instruction, a, b);
      return multiplied ? std::optional(*multiplied + sources[2]) : std::nullopt;
    }
    case Opcode::divide:
      return b == 0 ? std::nullopt : std::optional(a / b);
    case Opcode::remainder:
      return b == 0 ? std::nullopt : std::optional(a % b);
    case Opcode::negate:
      return -a;
    case Opcode::absolute:
      return a < 0 ? -a : a;
    case Opcode::minimum:
      return std::min(a, b);
    case Opcode::maximum:
      return std::max(a, b);
    case Opcode::logic:
      return bitwise(instruction.table != 0 ? instruction.table : static_cast<std::uint8_t>(sources[3]), sources[0],
                     sources[1], sources[2]);
    case Opcode::logical_not:
      return a == 0 ? 1 : 0;
    case Opcode::shift_left:
      return shift == width ? 0 : bits << shift;
    case Opcode::shift_right:
      return a >> shift;
    case Opcode::funnel_shift: {
      const std::uint64_t amount =
          instruction.has(Modifier::clamp) ? std::min<std::uint64_t>(sources[2] & low_bits(32), 32) : sources[2] & 31U;
      return instruction.has(Modifier::l) ? pair << amount >> 32U : pair >> amount;
    }
    case Opcode::permute:
      return permuted(pair, sources[2]);
    case Opcode::extract_field:
      if (!is_field_defined(type, sources[1], sources[2])) return std::nullopt;
      return field_of(type, bits, sources[1] & 0xffU, sources[2] & 0xffU);
    case Opcode::insert_field:
      if (!is_field_defined(type, sources[2], sources[3])) return std::nullopt;
      return with_field(sources[0], sources[1], sources[2] & 0xffU, sources[3] & 0xffU);
    case Opcode::count_ones:
      return std::popcount(bits);
    case Opcode::count_leading_zeros:
      return width - std::bit_width(bits);
    case Opcode::find_top_bit:
      return top_bit(instruction, a);
    case Opcode::reverse_bits:
      return reversed(bits, width);
    default:
      return std::nullopt;
  }
}

}  // namespace

std::uint64_t bitwise(std::uint8_t table, std::uint64_t first, std::uint64_t second, std::uint64_t third) {
  std::uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if (((table >> row) & 1U) == 0) continue;
    result |=
        ((row & 4U) != 0 ? first : ~first) & ((row & 2U) != 0 ? second : ~second) & ((row & 1U) != 0 ? third : ~third);
  }
  return result;
}

std::optional<Value> integer_result(const Instruction& instruction, const std::array<std::uint64_t, 4>& sources) {
  const std::optional<Wide> result = wide_result(instruction, sources);
  return result ? std::optional(Value::of(static_cast<std::uint64_t>(*result))) : std::nullopt;
}

std::optional<bool> integer_comparison(const Instruction& instruction, std::uint64_t left, std::uint64_t right) {
  using enum Modifier;
  const Wide a = as(instruction.type, left);
  const Wide b = as(instruction.type, right);
  if (instruction.has(eq)) return a == b;
  if (instruction.has(ne)) return a != b;
  if (instruction.has(lt) || instruction.has(lo)) return a < b;
  if (instruction.has(le) || instruction.has(ls)) return a <= b;
  if (instruction.has(gt) || instruction.has(hi)) return a > b;
  if (instruction.has(ge) || instruction.has(hs)) return a >= b;
  return std::nullopt;
}

}  // namespace chunkproof::ptx
