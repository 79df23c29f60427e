#include "cli/progress.hpp"

#include <cstdio>

#include <unistd.h>

#include "support/text.hpp"

namespace chunkproof::cli {

Progress::Progress() {
  if (isatty(STDERR_FILENO) != 0) ticker_ = std::thread([this] { show_until_done(); });
}

Progress::~Progress() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  done_signal_.notify_one();
  if (ticker_.joinable()) ticker_.join();
}

void Progress::set(std::string status) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(status);
}

void Progress::show_until_done() {
  constexpr std::chrono::milliseconds tick(500);
  std::unique_lock lock(mutex_);
  int ticks = 0;
  while (!done_signal_.wait_for(lock, tick, [this] { return is_done_; })) {
    // Cut to fit a narrow terminal, since a line that wraps cannot be erased.
    (void)std::fputs(fmt::format("\r\033[K{} s: {:.70}", ++ticks / 2, printable(status_)).c_str(), stderr);
  }
  if (ticks > 0) (void)std::fputs("\r\033[K", stderr);
}

}  // namespace chunkproof::cli
