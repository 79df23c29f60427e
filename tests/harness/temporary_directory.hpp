// A folder for one test's files.
#pragma once

#include <string>
#include <string_view>

namespace chunkproof::harness {

/// Removed, with all in it, at the end of its scope.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::string& path() const { return path_; }
  /// Makes the folders that `name` needs, and returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace chunkproof::harness
