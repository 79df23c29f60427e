#include "harness/temporary_directory.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "support/files.hpp"

namespace chunkproof::harness {

TemporaryDirectory::TemporaryDirectory() : path_(std::filesystem::temp_directory_path() / "chunkproof-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path_);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, std::string_view content) const {
  std::string file = path_ + "/" + name;
  make_directory(file.substr(0, file.rfind('/')));
  write_file(file, content);
  return file;
}

}  // namespace chunkproof::harness
