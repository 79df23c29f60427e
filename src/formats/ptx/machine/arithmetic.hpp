// What the instructions compute that touch no memory.
#pragma once

#include <optional>
#include <span>

#include "formats/ptx/machine/values.hpp"

namespace chunkproof::ptx {

/// Gives a pure instruction's results, with no taint. What it cannot follow is opaque.
void compute(const Instruction& instruction, std::span<const Value> sources, std::span<Value> results,
             Payloads& payloads);

/// What an atomic leaves in memory. A compare-and-swap is taken to succeed.
Value updated(const Instruction& atomic, const Value& old, const Value& operand, Payloads& payloads);

// The parts of `compute`. Each gives nothing for what it does not follow.

/// Sources that the instruction lacks are 0. Division by zero has no defined result.
std::optional<Value> integer_result(const Instruction& instruction, const std::array<std::uint64_t, 4>& sources);
std::optional<bool> integer_comparison(const Instruction& instruction, std::uint64_t left, std::uint64_t right);

/// For an instruction with a floating-point type: sums, conversions and clamps of payload, and exact conversions of
/// numbers.
std::optional<Value> floating_result(const Instruction& instruction, std::span<const Value> sources,
                                     Payloads& payloads);
std::optional<bool> floating_comparison(const Instruction& instruction, std::uint64_t left, std::uint64_t right);

/// For an integer instruction that only moves whole bytes of its sources, or adds integer payload.
std::optional<Value> moved_bytes(const Instruction& instruction, std::span<const Value> sources, Payloads& payloads);

/// `table` has the result's bit for each three bits of the sources.
std::uint64_t bitwise(std::uint8_t table, std::uint64_t first, std::uint64_t second, std::uint64_t third);

}  // namespace chunkproof::ptx
