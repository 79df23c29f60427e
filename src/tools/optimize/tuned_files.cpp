#include "support/error.hpp"
#include "support/files.hpp"
#include "tools/optimize/tune.hpp"

namespace chunkproof::optimize {

std::vector<std::string> write_tuned_files(const std::vector<TunedFile>& files, const std::string& directory,
                                           const std::string& input) {
  std::vector<OutputFile> outputs;
  for (const TunedFile& file : files) {
    if (is_same_file(file.path, input)) throw InputError(fmt::format("cannot write {}: it is the input", file.path));
    if (is_directory(file.path)) throw InputError(fmt::format("cannot write {}: it is a directory", file.path));
    outputs.push_back({file.path, file.xml});
  }
  make_directory(directory);
  std::vector<std::string> others = files_below(directory, ".xml");
  write_files(outputs);
  for (const TunedFile& file : files) std::erase(others, file.path);
  return others;
}

}  // namespace chunkproof::optimize
