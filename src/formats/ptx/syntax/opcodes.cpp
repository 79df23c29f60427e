// The instructions that chunkproof models, after NVIDIA's manual of the PTX ISA. Any other spelling, and any modifier
// that its row does not list, stops the thread that reaches it.
#include <algorithm>

#include "formats/ptx/syntax/instruction.hpp"

namespace chunkproof::ptx {
namespace {

struct Spelling {
  std::string_view name;
  Opcode opcode;
  Arity arity;
  /// How many types it names.
  std::size_t types = 1;
  /// Between spaces.
  std::string modifiers;
  std::uint8_t table = 0;
};

const std::vector<Spelling>& spellings() {
  using enum Opcode;
  static const std::string rounding = "rn rz rm rp ftz sat ";
  static const std::string spaces =
      "global shared shared::cta shared::cluster local const param param::entry param::func ";
  static const std::string scopes = "cta cluster gpu sys ";
  static const std::string vectors = "v2 v4 v8 ";
  static const std::string hints =
      "ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate "
      "L2::evict_normal L2::evict_first L2::evict_last L2::64B L2::128B L2::256B L2::cache_hint ";
  static const std::string access = spaces + scopes + vectors + hints + "weak volatile relaxed ";
  static const std::string update = spaces + scopes + vectors + "relaxed release add min max inc dec and or xor noftz ";
  static const std::string tests = "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz ";
  static const std::string estimate = rounding + "approx full ";
  static const std::vector<Spelling> all{
      {"mov", move, {true, 1, 1}},
      // Each space has its own part of the generic addresses, and uses those.
      {"cvta", move, {true, 1, 1}, 1, spaces + "to"},
      {"isspacep", is_in_space, {true, 1, 1}, 0, spaces},
      {"cvt", convert, {true, 1, 2}, 2, rounding + "rni rzi rmi rpi relu satfinite"},
      {"add", add, {true, 2, 2}, 1, rounding},
      {"sub", subtract, {true, 2, 2}, 1, rounding},
      {"mul", multiply, {true, 2, 2}, 1, rounding + "lo hi wide"},
      {"mad", multiply_add, {true, 3, 3}, 1, rounding + "lo hi wide"},
      {"fma", multiply_add, {true, 3, 3}, 1, rounding + "relu"},
      {"div", divide, {true, 2, 2}, 1, estimate},
      {"rem", remainder, {true, 2, 2}},
      {"neg", negate, {true, 1, 1}, 1, "ftz"},
      {"abs", absolute, {true, 1, 1}, 1, "ftz"},
      {"min", minimum, {true, 2, 2}, 1, "ftz NaN"},
      {"max", maximum, {true, 2, 2}, 1, "ftz NaN"},
      {"and", logic, {true, 2, 2}, 1, "", 0xf0 & 0xcc},
      {"or", logic, {true, 2, 2}, 1, "", 0xf0 | 0xcc},
      {"xor", logic, {true, 2, 2}, 1, "", 0xf0 ^ 0xcc},
      {"not", logic, {true, 1, 1}, 1, "", 0x0f},
      {"lop3", logic, {true, 4, 4}},
      {"cnot", logical_not, {true, 1, 1}},
      {"shl", shift_left, {true, 2, 2}},
      {"shr", shift_right, {true, 2, 2}},
      {"shf", funnel_shift, {true, 3, 3}, 1, "l r clamp wrap"},
      {"prmt", permute, {true, 3, 3}},
      {"bfe", extract_field, {true, 3, 3}},
      {"bfi", insert_field, {true, 4, 4}},
      {"popc", count_ones, {true, 1, 1}},
      {"clz", count_leading_zeros, {true, 1, 1}},
      {"bfind", find_top_bit, {true, 1, 1}, 1, "shiftamt"},
      {"brev", reverse_bits, {true, 1, 1}},
      {"setp", compare, {true, 2, 3}, 1, tests},
      {"selp", select, {true, 3, 3}},
      {"set", blur, {true, 2, 3}, 2, tests},
      {"testp", blur, {true, 1, 1}, 1, "finite infinite number notanumber normal subnormal"},
      {"copysign", blur, {true, 2, 2}},
      {"rcp", blur, {true, 1, 1}, 1, estimate},
      {"sqrt", blur, {true, 1, 1}, 1, estimate},
      {"rsqrt", blur, {true, 1, 1}, 1, estimate},
      {"sin", blur, {true, 1, 1}, 1, estimate},
      {"cos", blur, {true, 1, 1}, 1, estimate},
      {"lg2", blur, {true, 1, 1}, 1, estimate},
      {"ex2", blur, {true, 1, 1}, 1, estimate},
      {"tanh", blur, {true, 1, 1}, 1, estimate},
      {"createpolicy", blur, {true, 0, 1}, 1, hints + "fractional"},
      {"nanosleep", nothing, {false, 1, 1}},
      {"prefetch", nothing, {false, 1, 1}, 0, "global L2 L2::evict_last L2::evict_normal"},
      {"ld", load, {true, 1, 2}, 1, access + "acquire nc"},
      {"st", store, {false, 2, 3}, 1, access + "release"},
      {"atom", atomic, {true, 2, 3}, 1, update + "acquire acq_rel exch cas"},
      {"red", atomic, {false, 2, 2}, 1, update},
      {"multimem.ld_reduce",
       load_reduce,
       {true, 1, 1},
       1,
       scopes + vectors + "global weak relaxed acquire add acc::f32 acc::f16"},
      {"multimem.st", store, {false, 2, 2}, 1, scopes + vectors + "global weak relaxed release"},
      {"multimem.red", atomic, {false, 2, 2}, 1, update},
      {"fence", fence, {}, 0, scopes + "sc acq_rel acquire release"},
      {"membar", fence, {}, 0, "cta gl sys"},
      // The model has one memory, which all proxies see alike.
      {"fence.proxy", nothing, {}, 0, "alias async global shared::cta shared::cluster"},
      {"membar.proxy", nothing, {}, 0, "alias"},
      {"bar", barrier, {false, 1, 2}, 0, "cta sync arrive"},
      {"barrier", barrier, {false, 1, 2}, 0, "cta sync arrive aligned"},
      {"bar.red", barrier, {true, 2, 3}, 1, "popc and or"},
      {"barrier.red", barrier, {true, 2, 3}, 1, "popc and or aligned"},
      {"barrier.cta.red", barrier, {true, 2, 3}, 1, "popc and or aligned"},
      {"bar.warp.sync", warp_barrier, {false, 1, 1}, 0},
      {"shfl.sync", shuffle, {true, 4, 4}, 1, "up down bfly idx"},
      {"vote.sync", vote, {true, 2, 2}, 1, "all any uni ballot"},
      {"bra", branch, {}, 0, "uni"},
      {"call", call, {}, 0, "uni"},
      {"ret", leave, {}, 0, "uni"},
      {"exit", exit, {}, 0},
      {"trap", trap, {}, 0},
      {"griddepcontrol.wait", await_earlier_grid, {}, 0},
      {"griddepcontrol.launch_dependents", release_later_grid, {}, 0},
  };
  return all;
}

/// The row with the longest name that `name` begins with.
const Spelling* spelling_of(std::string_view name) {
  const Spelling* best = nullptr;
  for (const Spelling& row : spellings()) {
    const bool fits = name.starts_with(row.name) && (name.size() == row.name.size() || name[row.name.size()] == '.');
    if (fits && (best == nullptr || row.name.size() > best->name.size())) best = &row;
  }
  return best;
}

}  // namespace

std::optional<Arity> decode(Instruction& instruction) {
  const Spelling* const row = spelling_of(instruction.name);
  if (row == nullptr) return std::nullopt;

  std::vector<Type> types;
  for (std::string_view rest = std::string_view(instruction.name).substr(row->name.size()); !rest.empty();) {
    const std::string_view word = rest.substr(1, rest.find('.', 1) - 1);
    rest.remove_prefix(word.size() + 1);
    if (const std::optional<Type> type = type_named(word)) {
      types.push_back(*type);
      continue;
    }
    if (word.empty() || std::ranges::count(separated(row->modifiers, ' '), word) == 0) return std::nullopt;
    // What follows "::" only narrows a space.
    if (const std::optional<Modifier> modifier = modifier_names.find(word.substr(0, word.find("::"))))
      instruction.set(*modifier);
  }
  const auto is_too_wide = [](const Type& type) { return type.bytes > sizeof(std::uint64_t); };
  if (types.size() != row->types || std::ranges::any_of(types, is_too_wide)) return std::nullopt;
  if (!types.empty()) {
    instruction.type = types.front();
    instruction.source_type = types.back();
  }

  instruction.opcode = row->opcode;
  instruction.table = row->table;
  if (instruction.name.starts_with("bar.")) instruction.set(Modifier::aligned);
  if (row->opcode == Opcode::barrier && row->arity.has_result) instruction.set(Modifier::red);
  // These are relaxed unless they say otherwise.
  if (instruction.is_multimem() && !instruction.has(Modifier::weak)) instruction.set(Modifier::relaxed);
  return row->arity;
}

}  // namespace chunkproof::ptx
