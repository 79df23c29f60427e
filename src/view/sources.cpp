#include "view/sources.hpp"

#include "formats/program_reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "verify/check.hpp"
#include "verify/verdict.hpp"

namespace chunkproof::view {
namespace {

constexpr std::string_view not_read_yet = "not read yet";

/// The results of a check that stops each file before it is read. A directory without files has its final result.
std::vector<Result> files_to_check(FileList files, CheckOptions options) {
  files.on_progress = {};
  options.on_stage = [](std::string_view /*stage*/) { throw Undecided(std::string(not_read_yet)); };
  return check_files(files, options);
}

}  // namespace

Program Sources::read(const std::string& path) {
  std::string text = read_file(path);
  {
    const std::scoped_lock lock(mutex_);
    texts_.try_emplace(path, text);
  }
  return read_program(std::move(text));
}

const std::string* Sources::text_of(const std::string& path) const {
  const auto kept = texts_.find(path);
  return kept == texts_.end() ? nullptr : &kept->second;
}

std::vector<Result> check_and_keep(const FileList& files, const CheckOptions& options, Sources& sources) {
  std::vector<Result> results = files_to_check(files, options);
  parallel_for(results.size(), options.jobs, [&](std::size_t index) {
    if (results[index].reason != not_read_yet) return;
    const std::string file = results[index].file;
    CheckOptions own = options;
    own.jobs = std::max(1U, options.jobs / static_cast<unsigned>(results.size()));
    if (files.on_progress) own.on_stage = [&](auto stage) { files.on_progress(index, results.size(), file, stage); };
    if (files.query_directory) {
      own.on_query = query_writer(*files.query_directory, file, index * files.shard.count + files.shard.index - 1,
                                  results.size() == 1 && files.shard.count == 1);
    }
    results[index] = guarded(file, [&] { return check(sources.read(file), own); });
  });
  return results;
}

}  // namespace chunkproof::view
