// The files behind some results, kept as they were read, since a pipe cannot be read twice.
#pragma once

#include <map>
#include <mutex>
#include <string>

namespace chunkproof::view {

class Sources {
 public:
  /// Reads a file and keeps its text. Throws InputError. May be called from any thread.
  std::string read(const std::string& path);
  /// Null if the file was not read.
  const std::string* text_of(const std::string& path) const;

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> texts_;
};

}  // namespace chunkproof::view
