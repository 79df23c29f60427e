// The steps and protocols of schedules with FIFOs, which MSCCL XML, families and the cost model share.
#pragma once

#include <cstdint>

#include "support/names.hpp"

namespace chunkproof::inline ir {

enum class Protocol : std::uint8_t { simple, ll, ll128 };
constexpr Names<Protocol, 3> protocol_names{{"Simple", "LL", "LL128"}};

constexpr std::int32_t fifo_slots(Protocol protocol) {
  return protocol == Protocol::simple ? 2 : 8;
}

/// Named as in MSCCL XML: s sends, r receives, c copies to dst, and a second r reduces.
enum class StepType : std::uint8_t { s, r, rcs, rrs, rrc, rrcs, cpy, re, nop, ra };
constexpr Names<StepType, 10> step_type_names{{"s", "r", "rcs", "rrs", "rrc", "rrcs", "cpy", "re", "nop", "ra"}};

/// Every step adds up what it reads and receives, and then sends or stores that sum.
struct alignas(8) Effects {
  bool reads_src = false;
  bool reads_dst = false;
  bool receives = false;
  bool sends = false;
  bool writes_dst = false;
};

constexpr std::array<Effects, 10> effects_by_type{{
    {.reads_src = true, .sends = true},                                        // s
    {.receives = true, .writes_dst = true},                                    // r
    {.receives = true, .sends = true, .writes_dst = true},                     // rcs
    {.reads_src = true, .receives = true, .sends = true},                      // rrs
    {.reads_src = true, .receives = true, .writes_dst = true},                 // rrc
    {.reads_src = true, .receives = true, .sends = true, .writes_dst = true},  // rrcs
    {.reads_src = true, .writes_dst = true},                                   // cpy
    {.reads_src = true, .reads_dst = true, .writes_dst = true},                // re
    {},                                                                        // nop
    {},                                                                        // ra
}};

constexpr Effects effects_of(StepType type) {
  return effects_by_type[static_cast<std::size_t>(type)];
}

}  // namespace chunkproof::inline ir
