// One of the schedules that `equiv` compares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/steps.hpp"

namespace chunkproof::inline core {

/// What a reviewer wants to know of a schedule, over all its ranks.
struct Figures {
  std::size_t steps = 0;
  /// The types that occur, in the order in which their format lists them.
  std::vector<std::pair<std::string, std::size_t>> steps_by_type;
  std::size_t blocks = 0;
  std::size_t channels = 0;
  std::size_t dependencies = 0;
  std::size_t scratch_chunks = 0;
  std::int32_t chunks_per_loop = 0;
  /// Bytes sent for each byte of the call's size.
  double sent_per_byte = 0;
  /// The most steps that must run one after another; nothing if no run ends.
  std::optional<std::size_t> longest_chain;

  std::size_t steps_of_type(std::string_view type) const {
    for (const auto& [name, count] : steps_by_type) {
      if (name == type) return count;
    }
    return 0;
  }
};

struct Stage {
  enum class Status : std::uint8_t { base, equal, broken, different, undecided, not_reached };

  std::string file;
  Status status = Status::not_reached;
  Figures figures;
};
constexpr Names<Stage::Status, 6> stage_status_names{
    {"base", "equal", "broken", "different", "undecided", "not-reached"}};

}  // namespace chunkproof::inline core
