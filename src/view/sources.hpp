// The files behind some results, kept as they were read, since a pipe cannot be read twice.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "plan/program.hpp"
#include "verify/check_files.hpp"

namespace chunkproof::view {

class Sources {
 public:
  /// Reads a file and keeps its text. Throws InputError. May be called from any thread.
  Program read(const std::string& path);
  /// Null if the file was not read.
  const std::string* text_of(const std::string& path) const;

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> texts_;
};

/// The results of check_files, with each file read through `sources`.
std::vector<Result> check_and_keep(const FileList& files, const CheckOptions& options, Sources& sources);

}  // namespace chunkproof::view
