// What each operation of a plan means to MSCCL++'s executor.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "support/names.hpp"

namespace chunkproof::mscclpp {

enum class Where : std::uint8_t { local, remote, group };

/// The operands that the executor reads on one side, a letter for each: l is local, r remote and g a switch group, and
/// a capital holds packets. A star repeats the last letter any number of times. Further operands are ignored.
struct Signature {
  std::string_view letters;

  constexpr bool repeats() const { return letters.ends_with('*'); }
  constexpr std::size_t fixed() const { return letters.size() - (repeats() ? 2 : 0); }
  constexpr std::size_t used_of(std::size_t listed) const { return repeats() ? listed : std::min(listed, fixed()); }
  constexpr bool is_one_of(std::size_t position, std::string_view set) const {
    return set.find(letters[std::min(position, letters.size() - (repeats() ? 2 : 1))]) != std::string_view::npos;
  }
  constexpr bool has_packets(std::size_t position) const { return is_one_of(position, "LRG"); }
  constexpr Where where(std::size_t position) const {
    return is_one_of(position, "gG") ? Where::group : is_one_of(position, "rR") ? Where::remote : Where::local;
  }
};

/// The executor's routine that moves the bytes, which decides what they must be aligned to.
enum class Routine : std::uint8_t { none, copy, sum, switch_sum, switch_store, packets };

namespace trait {
/// The k-th source goes to the k-th destination. Without it, the sum of the sources goes to each destination.
constexpr unsigned in_pairs = 1U << 0U;
/// It can move its data through a port channel, and only there does it signal or flush as well.
constexpr unsigned ports = 1U << 1U;
constexpr unsigned signals = 1U << 2U;
constexpr unsigned waits = 1U << 3U;
constexpr unsigned flushes = 1U << 4U;
/// On a memory channel it carries no earlier writes along.
constexpr unsigned relaxed = 1U << 5U;
/// It counts on its rank's semaphores, not on channels.
constexpr unsigned on_semaphores = 1U << 6U;
}  // namespace trait

// clang-format off
/// Named as in the file.
enum class OpType : std::uint8_t {
  copy, put, pws, pwsf, get, re, res, rre, rres, glres, gstore,
  cpkt, upkt, ppkt, rppkt, repkt, respkt, recpkt, recspkt, gstorepkt,
  signal, rlxsignal, wait, rlxwait, flush, sem_release, sem_acquire, nop, barrier, pipeline, unknown,
};

struct Opcode {
  OpType type;
  std::string_view name;
  unsigned traits = 0;
  Routine routine = Routine::none;
  Signature sources;
  Signature destinations;

  constexpr bool has(unsigned any_of) const { return (traits & any_of) != 0; }
};

inline constexpr auto opcodes = [] {
  using enum OpType;
  using namespace trait;
  return std::to_array<Opcode>({
      {copy,        "copy",        0,                                    Routine::copy,         {"l"},   {"l"}},
      {put,         "put",         in_pairs | ports,                     Routine::copy,         {"l*"},  {"r*"}},
      {pws,         "pws",         in_pairs | ports | signals,           Routine::copy,         {"l*"},  {"r*"}},
      {pwsf,        "pwsf",        in_pairs | ports | signals | flushes, Routine::copy,         {"l*"},  {"r*"}},
      {get,         "get",         in_pairs,                             Routine::copy,         {"r*"},  {"l*"}},
      {re,          "re",          0,                                    Routine::sum,          {"ll*"}, {"l"}},
      {res,         "res",         0,                                    Routine::sum,          {"ll*"}, {"lr*"}},
      {rre,         "rre",         0,                                    Routine::sum,          {"lr*"}, {"l"}},
      {rres,        "rres",        0,                                    Routine::sum,          {"lr*"}, {"lr*"}},
      {glres,       "glres",       0,                                    Routine::switch_sum,   {"g"},   {"g"}},
      {gstore,      "gstore",      0,                                    Routine::switch_store, {"l"},   {"g"}},
      {cpkt,        "cpkt",        0,                                    Routine::packets,      {"l"},   {"L"}},
      {upkt,        "upkt",        0,                                    Routine::packets,      {"L"},   {"l"}},
      {ppkt,        "ppkt",        in_pairs | ports,                     Routine::packets,      {"l*"},  {"R*"}},
      {rppkt,       "rppkt",       ports,                                Routine::packets,      {"L"},   {"R*"}},
      {repkt,       "repkt",       0,                                    Routine::packets,      {"lL*"}, {"l"}},
      {respkt,      "respkt",      0,                                    Routine::packets,      {"lL*"}, {"lR*"}},
      {recpkt,      "recpkt",      0,                                    Routine::packets,      {"lL*"}, {"lL"}},
      {recspkt,     "recspkt",     0,                                    Routine::packets,      {"lL*"}, {"lLR*"}},
      {gstorepkt,   "gstorepkt",   0,                                    Routine::packets,      {"L"},   {"G"}},
      {signal,      "signal",      signals},
      {rlxsignal,   "rlxsignal",   signals | relaxed},
      {wait,        "wait",        waits},
      {rlxwait,     "rlxwait",     waits | relaxed},
      {flush,       "flush",       flushes},
      {sem_release, "sem_release", signals | on_semaphores},
      {sem_acquire, "sem_acquire", waits | on_semaphores},
      {nop,         "nop"},
      {barrier,     "barrier"},
      {pipeline,    "pipeline"},
      {unknown,     ""},
  });
}();
// clang-format on

constexpr const Opcode& opcode(OpType type) {
  return opcodes.at(static_cast<std::size_t>(type));
}
static_assert(std::ranges::all_of(opcodes, [](const Opcode& row) { return &opcode(row.type) == &row; }));

constexpr auto op_type_names = [] {
  Names<OpType, opcodes.size()> names;
  std::ranges::transform(opcodes, names.spellings.begin(), &Opcode::name);
  return names;
}();

constexpr bool moves_data(OpType type) {
  return opcode(type).routine != Routine::none;
}
constexpr bool moves_packets(OpType type) {
  return opcode(type).routine == Routine::packets;
}

}  // namespace chunkproof::mscclpp
