#include "cli/progress.hpp"

#include <condition_variable>
#include <cstdio>

#include <unistd.h>

#include "support/text.hpp"

namespace chunkproof::cli {

Progress::Progress() {
  if (isatty(STDERR_FILENO) != 0) ticker_ = std::jthread([this](const std::stop_token& done) { show_until(done); });
}

void Progress::set(std::string status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
}

void Progress::show_until(const std::stop_token& done) {
  constexpr std::chrono::milliseconds tick(500);
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  int ticks = 0;
  while (!timer.wait_for(lock, done, tick, [&] { return done.stop_requested(); })) {
    // Cut to fit a narrow terminal, since a line that wraps cannot be erased.
    (void)std::fputs(fmt::format("\r\033[K{} s: {:.70}", ++ticks / 2, printable(status_)).c_str(), stderr);
  }
  if (ticks > 0) (void)std::fputs("\r\033[K", stderr);
}

}  // namespace chunkproof::cli
