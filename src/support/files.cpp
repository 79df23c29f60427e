#include "support/files.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include <unistd.h>

#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace chunkproof::inline support {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_error() {
  return {errno, std::generic_category()};
}

void refuse_if_too_large(std::uintmax_t bytes) {
  if (bytes > 2 * gib) throw InputError("the file is larger than the limit of 2 GiB");
}

std::error_code write_directly(const fs::path& path, std::string_view content) {
  const File file(std::fopen(path.c_str(), "wb"));
  const bool written = file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
                       std::fflush(file.get()) == 0;
  return written ? std::error_code() : last_error();
}

std::error_code write_then_rename(const fs::path& path, std::string_view content) {
  const fs::path partial = fmt::format("{}.{}.partial", path.string(), getpid());
  std::error_code error = write_directly(partial, content);
  if (!error) fs::rename(partial, path, error);
  std::error_code already_gone;
  fs::remove(partial, already_gone);
  return error;
}

}  // namespace

std::string read_file(const std::string& path) {
  const File opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rb"));
  std::FILE* const file = path == "-" ? stdin : opened.get();
  if (file == nullptr) throw InputError("cannot open the file: " + last_error().message());
  std::string content;
  std::error_code has_no_size;
  if (const std::uintmax_t size = fs::file_size(path, has_no_size); !has_no_size) {
    refuse_if_too_large(size);
    content.reserve(size);
  }
  std::array<char, 64 * kib> block{};
  while (const std::size_t got = std::fread(block.data(), 1, block.size(), file)) {
    refuse_if_too_large(content.size() + got);
    content.append(block.data(), got);
  }
  if (std::ferror(file) != 0) throw InputError("cannot read the file: " + last_error().message());
  return content;
}

void write_file(const std::string& path, std::string_view content) {
  std::error_code error;
  // Renaming over a device or a pipe, such as /dev/stdout, would replace it.
  if (fs::is_other(fs::status(path, error))) {
    error = write_directly(path, content);
  } else if (const fs::path target = fs::weakly_canonical(path, error); !error) {
    error = write_then_rename(target, content);
  }
  if (error) throw InputError(fmt::format("cannot write {}: {}", path, error.message()));
}

void make_directory(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(fmt::format("cannot create {}: {}", path, error.message()));
}

bool is_directory(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(path, missing);
}

std::vector<std::string> files_below(const std::string& directory, std::string_view extension) {
  std::vector<std::string> paths;
  try {
    for (fs::recursive_directory_iterator entry(directory), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (lower_case(entry->path().extension().string()) == extension && !entry->is_directory()) {
        paths.push_back(entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot list {}: {}", error.path1().string(), error.code().message()));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

}  // namespace chunkproof::inline support
