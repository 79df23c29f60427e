// One line on standard error that says what a long run is doing. It shows only on a terminal.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace chunkproof::cli {

class Progress {
 public:
  Progress();

  /// May be called from any thread.
  void set(std::string status);

 private:
  void show_until(const std::stop_token& done);

  std::mutex mutex_;
  std::string status_;
  /// Last, so that it stops, and erases the line, before the others go.
  std::jthread ticker_;
};

/// Calls `work(options)`, and shows its stages meanwhile.
template <class Options, class Work>
auto with_progress(Options options, Work&& work) {
  Progress progress;
  options.check.on_stage = [&](std::string_view stage) { progress.set(std::string(stage)); };
  return work(options);
}

}  // namespace chunkproof::cli
