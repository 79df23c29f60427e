// Payload keeps its contributions through additions, conversions between floating-point types, and clamps to the
// largest finite value. How it is rounded on the way is not followed.
#include <algorithm>
#include <cmath>
#include <limits>

#include "formats/ptx/machine/arithmetic.hpp"

namespace chunkproof::ptx {
namespace {

int mantissa_bits(Element element) {
  constexpr std::array bits{23, 10, 7, 52, 3, 2};
  return bits[static_cast<std::size_t>(element)];
}

int exponent_bits(Element element) {
  return static_cast<int>(8 * size_of(element)) - 1 - mantissa_bits(element);
}

int bias_of(Element element) {
  return (1 << (exponent_bits(element) - 1)) - 1;
}

double real_of(std::uint64_t bits, Element element) {
  const std::uint64_t unit = std::uint64_t{1} << mantissa_bits(element);
  const std::uint64_t mantissa = bits % unit;
  const int top_exponent = (1 << exponent_bits(element)) - 1;
  const int exponent = static_cast<int>(bits / unit) & top_exponent;
  double size = std::ldexp(static_cast<double>(exponent == 0 ? mantissa : unit + mantissa),
                           std::max(exponent, 1) - bias_of(element) - mantissa_bits(element));
  // e4m3 has no infinity, and one NaN of each sign.
  if (exponent == top_exponent && (element != Element::e4m3 || mantissa == unit - 1))
    size = mantissa == 0 ? std::numeric_limits<double>::infinity() : std::numeric_limits<double>::quiet_NaN();
  return (bits >> (8 * size_of(element) - 1) & 1U) != 0 ? -size : size;
}

/// A subnormal number is not followed, since atomics and instructions with .ftz take it for zero.
bool is_subnormal(double real, Element element) {
  return real != 0 && std::abs(real) < std::ldexp(1.0, 1 - bias_of(element));
}

/// The result of an instruction. Nothing if it would have to be rounded, which under .rm decides the sign of a zero.
std::optional<std::uint64_t> exact_bits(double real, const Instruction& instruction) {
  const Element element = instruction.type.element;
  if (!std::isfinite(real) || is_subnormal(real, element)) return std::nullopt;
  if (real == 0 && instruction.has(Modifier::rm)) return std::nullopt;
  const int exponent = real == 0 ? 1 : std::ilogb(real) + bias_of(element);
  if (exponent >= 1 << exponent_bits(element)) return std::nullopt;
  const double scaled = std::ldexp(std::abs(real), bias_of(element) + mantissa_bits(element) - exponent);
  std::uint64_t bits =
      (static_cast<std::uint64_t>(exponent - 1) << mantissa_bits(element)) + static_cast<std::uint64_t>(scaled);
  if (std::signbit(real)) bits |= std::uint64_t{1} << (8 * size_of(element) - 1);
  return real_of(bits, element) == real ? std::optional(bits) : std::nullopt;
}

double largest_finite(Element element) {
  if (element == Element::i32 || element == Element::i64) return std::numeric_limits<double>::infinity();
  const std::uint64_t all_ones = (std::uint64_t{1} << (8 * size_of(element) - 1)) - 1;
  return real_of(all_ones - (element == Element::e4m3 ? 1 : std::uint64_t{1} << mantissa_bits(element)), element);
}

/// One element of a register. It has neither member if it is not followed.
struct Lane {
  Maybe<DatumId> datum;
  std::optional<double> real;
};

Lane lane_of(const Value& value, unsigned lane, Element element, Payloads& payloads) {
  const auto bytes = std::span(value.bytes).subspan(lane * size_of(element), size_of(element));
  const std::optional<std::uint64_t> bits = number_in(bytes);
  if (!bits) return {payloads.datum_in(bytes, element)};
  const double real = real_of(*bits, element);
  return is_subnormal(real, element) ? Lane() : Lane{.real = real};
}

Lane lane_sum(const Lane& one, const Lane& other, Payloads& payloads) {
  if (one.datum && other.datum) return {payloads.add(*one.datum, *other.datum)};
  if (one.real == 0.0 && other.real == 0.0) return {.real = *one.real + *other.real};
  if (one.real == 0.0) return other;
  return other.real == 0.0 ? one : Lane();
}

Lane lane_product(const Lane& one, const Lane& other) {
  if (one.real == 1.0) return other;
  return other.real == 1.0 ? one : Lane();
}

Lane lane_clamp(bool is_minimum, const Lane& one, const Lane& other, Payloads& payloads) {
  if (one.real && other.real) {
    // Whether a NaN wins depends on a modifier. A GPU puts -0 below +0.
    if (std::isunordered(*one.real, *other.real)) return {};
    const bool is_less = *one.real == *other.real ? std::signbit(*one.real) : *one.real < *other.real;
    return is_less == is_minimum ? one : other;
  }
  const std::optional<double> bound = one.real ? one.real : other.real;
  if (!bound || !((is_minimum ? *bound : -*bound) >= largest_finite(payloads.host().element))) return {};
  return one.real ? other : one;
}

/// Which source of a conversion has the lane, and which of its lanes that is. Of two, the first makes the upper half.
std::pair<std::size_t, unsigned> converted_from(std::span<const Value> sources, unsigned lane) {
  return sources.size() == 2 ? std::pair<std::size_t, unsigned>(lane == 0 ? 1 : 0, 0)
                             : std::pair<std::size_t, unsigned>(0, lane);
}

Lane converted_lane(const Instruction& instruction, std::span<const Value> sources, unsigned lane, Payloads& payloads) {
  const Type from = instruction.source_type;
  if (!from.is_floating()) {
    Value integer = sources[0];
    integer.resize(from.bytes, from.is_signed());
    // A double holds every integer up to here.
    constexpr std::int64_t exact = std::int64_t{1} << 53;
    const auto number = static_cast<std::int64_t>(integer.number().value_or(exact));
    if (number >= exact || number <= (from.is_signed() ? -exact : -1)) return {};
    return {.real = static_cast<double>(number)};
  }
  if (sources.size() == 2 ? lane > 1 : (lane + 1) * size_of(from.element) > from.bytes) return {};
  const auto [index, own_lane] = converted_from(sources, lane);
  Lane source = lane_of(sources[index], own_lane, from.element, payloads);
  if (source.datum) source.datum = payloads.convert(*source.datum, instruction.type.element);
  return source;
}

/// For kernels that work out a size in floating point. A result that would be rounded is not followed, but for a
/// quotient or an integer, whose rounding the instruction names.
std::optional<double> real_result(const Instruction& instruction, const std::array<double, 3>& sources) {
  const auto [a, b, c] = sources;
  const bool is_f32 = instruction.source_type.element == Element::f32;
  if (instruction.opcode == Opcode::convert && instruction.source_type.bytes >= 4) {
    if (instruction.has(Modifier::rni)) return std::nearbyint(a);
    if (instruction.has(Modifier::rzi)) return std::trunc(a);
    if (instruction.has(Modifier::rmi)) return std::floor(a);
    if (instruction.has(Modifier::rpi)) return std::ceil(a);
  }
  if (instruction.name == "div.rn.f32") return static_cast<float>(a) / static_cast<float>(b);
  if (instruction.name == "div.rn.f64") return a / b;
  // A double holds the product of two floats, and their sum unless that is far from fitting a float.
  const auto exact_sum = [](double one, double other) {
    return one + other - one == other && one + other - other == one ? std::optional(one + other) : std::nullopt;
  };
  if (!is_f32 || instruction.name.empty()) return std::nullopt;
  if (instruction.opcode == Opcode::add) return exact_sum(a, b);
  if (instruction.opcode == Opcode::subtract) return exact_sum(a, -b);
  if (instruction.opcode == Opcode::multiply_add) return exact_sum(a * b, c);
  return instruction.opcode == Opcode::multiply ? std::optional(a * b) : std::nullopt;
}

std::optional<Value> number_result(const Instruction& instruction, std::span<const Value> sources, Payloads& payloads) {
  const Type from = instruction.source_type;
  const Type to = instruction.type;
  const bool is_special = instruction.has(Modifier::sat) || instruction.has(Modifier::relu);
  if (!from.is_floating() || from.bytes != size_of(from.element) || is_special) return std::nullopt;
  std::array<double, 3> reals{};
  for (std::size_t at = 0; at < sources.size(); ++at) {
    const std::optional<double> source = lane_of(sources[at], 0, from.element, payloads).real;
    if (!source) return std::nullopt;
    reals[at] = *source;
  }
  const std::optional<double> real = real_result(instruction, reals);
  if (!real) return std::nullopt;
  if (to.is_floating()) {
    const std::optional<std::uint64_t> bits = exact_bits(*real, instruction);
    return bits && to == from ? std::optional(Value::of(*bits)) : std::nullopt;
  }
  const bool fits = *real >= 0 && *real < std::ldexp(1.0, static_cast<int>(8 * to.bytes) - 1);
  return fits ? std::optional(Value::of(static_cast<std::uint64_t>(*real))) : std::nullopt;
}

Lane lane_result(const Instruction& instruction, std::span<const Value> sources, unsigned lane, Payloads& payloads) {
  const auto source = [&](std::size_t index) {
    return lane_of(sources[index], lane, instruction.type.element, payloads);
  };
  switch (instruction.opcode) {
    case Opcode::convert:
      return converted_lane(instruction, sources, lane, payloads);
    case Opcode::add:
      return lane_sum(source(0), source(1), payloads);
    case Opcode::multiply:
      return lane_product(source(0), source(1));
    case Opcode::multiply_add:
      return lane_sum(lane_product(source(0), source(1)), source(2), payloads);
    case Opcode::minimum:
    case Opcode::maximum:
      return lane_clamp(instruction.opcode == Opcode::minimum, source(0), source(1), payloads);
    case Opcode::negate:
      return source(0).real ? Lane{.real = -*source(0).real} : Lane();
    default:
      return {};
  }
}

/// The lanes of a packed instruction do not depend on one another.
Byte blurred_lane(const Instruction& instruction, std::span<const Value> sources, unsigned lane, Payloads& payloads) {
  const Byte of_all_lanes = payloads.blur(sources);
  const Type from = instruction.source_type;
  if (of_all_lanes == undefined_byte || instruction.type.bytes == size_of(instruction.type.element) ||
      !from.is_floating())
    return of_all_lanes;
  const auto blur = [&](const Value& source, unsigned own_lane) {
    const unsigned size = size_of(from.element);
    return (own_lane + 1) * size > from.bytes ? of_all_lanes
                                              : payloads.blur(std::span(source.bytes).subspan(own_lane * size, size));
  };
  if (instruction.opcode == Opcode::convert) {
    const auto [index, own_lane] = converted_from(sources, lane);
    return blur(sources[index], own_lane);
  }
  Byte byte = opaque_byte;
  for (const Value& source : sources) byte = payloads.blur(std::array{byte, blur(source, lane)});
  return byte;
}

}  // namespace

std::optional<Value> floating_result(const Instruction& instruction, std::span<const Value> sources,
                                     Payloads& payloads) {
  using enum Modifier;
  const auto is_set = [&](Modifier modifier) { return instruction.has(modifier); };
  const Type type = instruction.type;
  if (const std::optional<Value> number = number_result(instruction, sources, payloads)) return number;
  if (!type.is_floating()) return std::nullopt;
  const bool is_followed = std::ranges::none_of(std::array{sat, relu, rni, rzi, rmi, rpi}, is_set);
  const unsigned size = size_of(type.element);
  Value result;
  for (unsigned lane = 0; lane < type.bytes / size; ++lane) {
    const Lane content = is_followed ? lane_result(instruction, sources, lane, payloads) : Lane();
    const std::optional<std::uint64_t> bits = content.real ? exact_bits(*content.real, instruction) : std::nullopt;
    const Byte unknown = content.datum || bits ? 0 : blurred_lane(instruction, sources, lane, payloads);
    for (unsigned at = 0; at < size; ++at) {
      Byte& byte = result.bytes[lane * size + at];
      byte = unknown;
      if (content.datum) byte = byte_of(*content.datum, at);
      if (bits) byte = Value::of(*bits).bytes[at];
    }
  }
  return result;
}

std::optional<bool> floating_comparison(const Instruction& instruction, std::uint64_t left, std::uint64_t right) {
  using enum Modifier;
  const Element element = instruction.type.element;
  if (instruction.type.bytes != size_of(element) || instruction.name.find(".ftz") != std::string::npos)
    return std::nullopt;
  const double a = real_of(left, element);
  const double b = real_of(right, element);
  const auto is_set = [&](Modifier modifier) { return instruction.has(modifier); };
  if (std::isnan(a) || std::isnan(b))
    return std::ranges::any_of(std::array{equ, neu, ltu, leu, gtu, geu, Modifier::nan}, is_set);
  if (is_set(eq) || is_set(equ)) return a == b;
  if (is_set(ne) || is_set(neu)) return a != b;
  if (is_set(lt) || is_set(ltu)) return a < b;
  if (is_set(le) || is_set(leu)) return a <= b;
  if (is_set(gt) || is_set(gtu)) return a > b;
  if (is_set(ge) || is_set(geu)) return a >= b;
  return is_set(num);
}

}  // namespace chunkproof::ptx
