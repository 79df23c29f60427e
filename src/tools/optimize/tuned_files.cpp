#include "tools/optimize/tuned_files.hpp"

#include <algorithm>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"

namespace chunkproof::optimize {
namespace {

namespace fs = std::filesystem;

std::string staged(const TunedFile& file) {
  return file.path + ".staged";
}

void refuse_if_taken(const std::string& path, const std::string& input) {
  std::error_code missing;
  if (fs::equivalent(path, input, missing)) throw InputError(fmt::format("cannot write {}: it is the input", path));
  if (is_directory(path)) throw InputError(fmt::format("cannot write {}: it is a directory", path));
}

}  // namespace

std::vector<std::string> write_tuned_files(const std::vector<TunedFile>& files, const std::string& directory,
                                           const std::string& input) {
  for (const TunedFile& file : files) refuse_if_taken(file.path, input);
  make_directory(directory);
  std::vector<std::string> others = files_below(directory, ".xml");
  std::error_code error;
  try {
    for (const TunedFile& file : files) write_file(staged(file), file.xml);
    for (const TunedFile& file : files) {
      fs::rename(staged(file), file.path, error);
      if (error) throw InputError(fmt::format("cannot write {}: {}", file.path, error.message()));
      std::erase(others, file.path);
    }
  } catch (const InputError&) {
    for (const TunedFile& file : files) fs::remove(staged(file), error);
    throw;
  }
  return others;
}

}  // namespace chunkproof::optimize
