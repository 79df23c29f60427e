// A run of a schedule, in the schedule's own steps.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "schedule/schedule.hpp"

namespace chunkproof {

/// How the connections behave during a run.
struct Fifos {
  /// Messages in flight on one connection; nothing means unbounded.
  std::optional<std::int32_t> slots;
  /// The most chunks in one message.
  std::int32_t split = 1;
};

/// The smallest things that a step does to one of its chunks.
enum class Operation : std::uint8_t { load_src, load_dst, receive, send, store };
constexpr Names<Operation, 5> operation_names{{"load-src", "load-dst", "receive", "send", "store"}};

struct Action {
  struct Part {
    Operation operation = Operation::load_src;
    /// Which of the step's `cnt` chunks.
    std::int32_t lane = 0;

    auto operator<=>(const Part&) const = default;
  };

  StepRef step;
  /// Nothing means all that is left of the step.
  std::optional<Part> part;

  auto operator<=>(const Action&) const = default;
};

using Trace = std::vector<Action>;

}  // namespace chunkproof
