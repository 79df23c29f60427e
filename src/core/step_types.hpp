// The steps and protocols of schedules with FIFOs, which MSCCL XML, families and the cost model share.
#pragma once

#include <cstdint>

#include "support/names.hpp"

namespace chunkproof::inline core {

enum class Protocol : std::uint8_t { simple, ll, ll128 };
constexpr Names<Protocol, 3> protocol_names{{"Simple", "LL", "LL128"}};

constexpr std::int32_t fifo_slots(Protocol protocol) {
  return protocol == Protocol::simple ? 2 : 8;
}

/// Named as in MSCCL XML: s sends, r receives, c copies to dst, and a second r reduces.
enum class StepType : std::uint8_t { s, r, rcs, rrs, rrc, rrcs, cpy, re, nop, ra };
constexpr Names<StepType, 10> step_type_names{{"s", "r", "rcs", "rrs", "rrc", "rrcs", "cpy", "re", "nop", "ra"}};

/// Every step adds up what it reads and receives, and then sends or stores that sum.
struct Effects {
  bool reads_src = false;
  bool reads_dst = false;
  bool receives = false;
  bool sends = false;
  bool writes_dst = false;
};

constexpr Effects effects_of(StepType type) {
  using enum StepType;
  return {.reads_src = type == s || type == rrs || type == rrc || type == rrcs || type == cpy || type == re,
          .reads_dst = type == re,
          .receives = type == r || type == rcs || type == rrs || type == rrc || type == rrcs,
          .sends = type == s || type == rcs || type == rrs || type == rrcs,
          .writes_dst = type == r || type == rcs || type == rrc || type == rrcs || type == cpy || type == re};
}

}  // namespace chunkproof::inline core
