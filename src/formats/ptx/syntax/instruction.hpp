// One PTX instruction, with its names resolved and its modifiers decoded.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/names.hpp"

namespace chunkproof::ptx {

/// The types that a collective's elements can have.
enum class Element : std::uint8_t { f32, f16, bf16, f64, e4m3, e5m2, i32, i64 };
constexpr Names<Element, 8> element_names{{"f32", "f16", "bf16", "f64", "e4m3", "e5m2", "i32", "i64"}};

constexpr unsigned size_of(Element element) {
  constexpr std::array<unsigned, 8> sizes{4, 2, 2, 8, 1, 1, 4, 8};
  return sizes[static_cast<std::size_t>(element)];
}

struct Type {
  enum class Class : std::uint8_t { bits, unsigned_integer, signed_integer, floating, predicate };

  Class of = Class::bits;
  unsigned bytes = 0;
  /// Only for `floating`. A packed type holds several.
  Element element = Element::f32;

  bool is_signed() const { return of == Class::signed_integer; }
  bool is_floating() const { return of == Class::floating; }
  bool operator==(const Type&) const = default;
};

/// Takes the name without its dot.
std::optional<Type> type_named(std::string_view name);

/// opcodes.cpp says which spellings stand for each.
enum class Opcode : std::uint8_t {
  // These compute registers from registers.
  move,
  convert,
  add,
  subtract,
  multiply,
  multiply_add,
  divide,
  remainder,
  negate,
  absolute,
  minimum,
  maximum,
  logic,
  logical_not,
  shift_left,
  shift_right,
  funnel_shift,
  permute,
  extract_field,
  insert_field,
  count_ones,
  count_leading_zeros,
  find_top_bit,
  reverse_bits,
  compare,
  select,
  is_in_space,
  /// Its result is no sum and no number that chunkproof follows.
  blur,
  nothing,
  // These touch memory.
  load,
  store,
  atomic,
  load_reduce,
  fence,
  /// These two order kernels that overlap.
  await_earlier_grid,
  release_later_grid,
  /// Ends the life of a local variable, or begins that of a call's parameter.
  forget,
  // These make threads meet.
  barrier,
  warp_barrier,
  shuffle,
  vote,
  // These steer a thread.
  branch,
  call,
  leave,
  exit,
  trap,
  unmodelled,
};

/// The modifiers that change what an instruction means here. Others, such as cache hints, are only checked.
enum class Modifier : std::uint8_t {
  // clang-format off
  lo, hi, wide, sat, relu, rm, rni, rzi, rmi, rpi, shiftamt, l, clamp,
  eq, ne, lt, le, gt, ge, ls, hs, equ, neu, ltu, leu, gtu, geu, num, nan,
  both, either, one_of, popc, add, min, max, inc, dec, exch, cas,
  global, shared, local, param, constant, nc, cg, cv,
  weak, is_volatile, relaxed, acquire, release, acq_rel, sc, cta, cluster, gpu, gl, sys, proxy,
  aligned, arrive, red, up, down, bfly, all, any, uni, ballot,
  // clang-format on
};
constexpr Names<Modifier, 71> modifier_names{
    {"lo",    "hi",      "wide", "sat", "relu",  "rm",       "rni",     "rzi",     "rmi",     "rpi",     "shiftamt",
     "l",     "clamp",   "eq",   "ne",  "lt",    "le",       "gt",      "ge",      "ls",      "hs",      "equ",
     "neu",   "ltu",     "leu",  "gtu", "geu",   "num",      "nan",     "and",     "or",      "xor",     "popc",
     "add",   "min",     "max",  "inc", "dec",   "exch",     "cas",     "global",  "shared",  "local",   "param",
     "const", "nc",      "cg",   "cv",  "weak",  "volatile", "relaxed", "acquire", "release", "acq_rel", "sc",
     "cta",   "cluster", "gpu",  "gl",  "sys",   "proxy",    "aligned", "arrive",  "red",     "up",      "down",
     "bfly",  "all",     "any",  "uni", "ballot"}};
static_assert(modifier_names[Modifier::ballot] == "ballot");

/// How far an access or a fence reaches, and how far apart two threads are.
enum class Scope : std::uint8_t { none, cta, gpu, sys };
constexpr Names<Scope, 4> scope_names{{"none", "cta", "gpu", "sys"}};

enum class Special : std::uint8_t { thread, block_size, block, grid_size, lane, lane_mask, shared_bytes, clock };

struct Operand {
  /// A `variable` is one of its module. Linking leaves only those in global memory, and turns the others into numbers.
  enum class Form : std::uint8_t { none, reg, number, special, variable };

  Form form = Form::none;
  /// Of a register.
  std::uint8_t bytes = 8;
  bool is_negated = false;
  /// Of the register, the special register or the variable.
  std::uint32_t index = 0;
  /// The offset from a register or a variable; for a special register, the axis.
  std::int64_t number = 0;

  static Operand of(std::int64_t value) { return {.form = Form::number, .number = value}; }
  bool is_register() const { return form == Form::reg; }
  bool operator==(const Operand&) const = default;
};

struct Instruction {
  Opcode opcode = Opcode::unmodelled;
  /// As it is written. For one that is not modelled, also why.
  std::string name;
  std::bitset<modifier_names.spellings.size()> modifiers;
  /// They differ only in conversions.
  Type type;
  Type source_type;
  /// For `logic`: the result's bit for each three bits of the sources, as lop3 has it.
  std::uint8_t table = 0;

  Operand guard;
  std::vector<Operand> results;
  /// An address comes first, and a vector's elements follow one another.
  std::vector<Operand> sources;
  /// For the barrier in a block's spin: what must be the same in all threads, and what must hold in just one.
  std::vector<Operand> agreed;
  Operand poller;
  /// The instruction that a branch goes to, or the function that is called.
  std::uint32_t target = 0;

  /// In the PTX.
  std::uint32_t line = 0;
  /// Among the source lines of its module or, once linked, of its kernel. 0 is none.
  std::uint32_t source = 0;
  /// Its number in reports.
  std::int32_t step = 0;

  bool has(Modifier modifier) const { return modifiers[static_cast<std::size_t>(modifier)]; }
  void set(Modifier modifier) { modifiers.set(static_cast<std::size_t>(modifier)); }
  bool is_guarded() const { return guard.is_register(); }
  bool is_pure() const { return opcode <= Opcode::nothing; }
  bool is_meeting() const { return opcode >= Opcode::barrier && opcode <= Opcode::vote; }
  bool is_load() const { return opcode == Opcode::load || opcode == Opcode::load_reduce; }
  bool is_multimem() const { return name.starts_with("multimem"); }

  /// Whether PTX lets it meet an access of another thread.
  bool is_strong() const;
  /// Whether a thread can wait by repeating it.
  bool is_poll() const;
  /// Volatile and plain accesses reach the whole system.
  Scope scope() const;
  Scope release_scope() const;
  Scope acquire_scope() const;
};

/// How many operands an opcode takes. A vector counts as one.
struct Arity {
  bool has_result = false;
  std::size_t least_sources = 0;
  std::size_t most_sources = 0;
};

/// Sets all that follows from `instruction.name`. Nothing if that spelling is not modelled.
std::optional<Arity> decode(Instruction& instruction);

}  // namespace chunkproof::ptx
