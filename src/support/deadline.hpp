// A time limit that long work polls.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "support/error.hpp"

namespace chunkproof::inline support {

class Deadline {
 public:
  Deadline() = default;
  /// Starts now. Without `seconds` it never passes.
  explicit Deadline(std::optional<double> seconds) : seconds_(seconds) {}

  std::optional<double> seconds_left() const {
    if (!seconds_) return std::nullopt;
    return std::max(0.0, *seconds_ - std::chrono::duration<double>(Clock::now() - start_).count());
  }

  void check() const {
    if (seconds_left() == 0.0) give_up();
  }

  [[noreturn]] static void give_up() { throw Undecided("time ran out; raise --timeout"); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
  std::optional<double> seconds_;
};

}  // namespace chunkproof::inline support
