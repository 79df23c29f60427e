// Reading and writing whole files. Each function throws InputError with the cause.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace chunkproof::inline support {

/// The bytes of a file of at most 2 GiB; "-" is standard input.
std::string read_file(const std::string& path);

struct OutputFile {
  std::string path;
  std::string_view content;
};

/// Writes all of them whole, or leaves them as they were. A file keeps its mode, and a read-only one is refused.
void write_files(const std::vector<OutputFile>& files);
/// Likewise, and also to a device or a pipe.
void write_file(const std::string& path, std::string_view content);

bool is_same_file(const std::string& one, const std::string& other);
void make_directory(const std::string& path);
bool is_directory(const std::string& path);

/// Every file below `directory` whose extension, in any case, is `extension`, in order of path. Skips hidden ones.
std::vector<std::string> files_below(const std::string& directory, std::string_view extension);

}  // namespace chunkproof::inline support
