// One line on standard error that says what a long run is doing. It shows only on a terminal.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace chunkproof::cli {

class Progress {
 public:
  Progress();
  /// Erases the line.
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// May be called from any thread.
  void set(std::string status);

 private:
  void show_until_done();

  std::mutex mutex_;
  std::condition_variable done_signal_;
  std::string status_;
  bool is_done_ = false;
  std::thread ticker_;
};

}  // namespace chunkproof::cli
