#include "check/check_files.hpp"

#include <algorithm>
#include <atomic>
#include <filesystem>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {
namespace {

bool is_something_else(const std::string& file, const Format& format) {
  try {
    return format.is_something_else != nullptr && format.is_something_else(read_file(file));
  } catch (const InputError&) {
    // Its check will say why it cannot be read.
    return false;
  }
}

std::vector<std::string> programs_below(const std::string& directory, const FileList& list) {
  std::vector<std::string> programs;
  std::vector<std::string> others;
  for (const Format& format : list.reader.formats) {
    for (const std::string& file : files_below(directory, format.extension)) {
      if (!is_same_file(file, list.report_file)) (is_something_else(file, format) ? others : programs).push_back(file);
    }
  }
  // Formats can share an extension.
  make_set(programs);
  make_set(others);
  std::erase_if(others, [&](const std::string& file) { return std::ranges::binary_search(programs, file); });
  if (!others.empty() && list.on_left_out) list.on_left_out(directory, others);
  return programs;
}

/// A result for each file that is still to check, and an invalid one for each directory that yields none.
std::vector<Result> expand(const FileList& list) {
  std::vector<Result> results;
  for (const std::string& path : list.paths) {
    if (path == "-" || !is_directory(path)) {
      results.push_back({.file = path});
      continue;
    }
    const std::optional<Result> failure = failure_of(path, [&] {
      const std::vector<std::string> files = programs_below(path, list);
      if (files.empty()) throw InputError("the directory holds no schedule (*.xml) and no plan (*.json)");
      for (const std::string& file : files) results.push_back({.file = file});
    });
    if (failure) results.push_back(*failure);
  }
  return results;
}

/// Tells a file that names no collective which one it computes. The verdict stays, since it may be meant to do more.
void name_its_collective(const Program& program, const CheckOptions& options, Result& result) {
  CheckOptions trial = for_trial(options);
  trial.on_query = {};
  trial.strict = false;
  // They are listed with the strongest first: an AllReduce is also a right Reduce.
  for (const std::string_view name : collective_names.spellings) {
    trial.collective = collective_named(name);
    const Result tried = guarded(result.file, [&] { return check_program(program, trial); });
    if (!tried.is_proved_for_some_callers()) continue;
    std::string computes = fmt::format("; as it stands it computes {}", name);
    if (tried.subject->root) computes += fmt::format(" with root {}", *tried.subject->root);
    if (result.verdict == Verdict::unknown) result.reason += computes;
    for (Finding& finding : result.findings) {
      if (undecided_reason(finding)) finding.message += computes;
    }
    return;
  }
}

Result check_file(const std::string& path, const CheckOptions& common, const FileList& list) {
  return guarded(path, [&] {
    const CheckOptions options = common.for_file(path);
    const TimeLimit limit(options.timeout_seconds);
    if (options.on_stage) options.on_stage("reading");
    std::string text = list.reader.text_of(path);
    // A second copy of a large file is dear, and only a pipe cannot be read again.
    const bool is_pipe = path == "-" || !std::filesystem::is_regular_file(path);
    const std::string piped = is_pipe ? text : "";
    const std::unique_ptr<Program> program = list.reader.read(std::move(text), path);
    Result result = check_program(*program, options, list.certificates);
    if (result.lacks_specification) name_its_collective(*program, options, result);
    if (list.advise && result.verdict == Verdict::violated)
      list.advise(*program, [&] { return is_pipe ? piped : list.reader.text_of(path); }, options, result);
    hedge_advice(result);
    return result;
  });
}

/// The result goes by the first path.
Result check_joined(const std::vector<Result>& files, CheckOptions options, const FileList& list) {
  const std::string& path = list.paths.front();
  const TimeLimit limit(options.timeout_seconds);
  std::vector<std::pair<std::string, std::unique_ptr<Program>>> programs;
  for (const Result& entry : files) {
    if (!entry.reason.empty()) return entry;
    const auto load = [&] { programs.emplace_back(entry.file, list.reader.load(entry.file)); };
    if (const std::optional<Result> failure = failure_of(entry.file, load)) return *failure;
  }
  if (list.on_progress) options.on_stage = [&](std::string_view stage) { list.on_progress(0, 1, path, stage); };
  if (list.query_directory) options.on_query = query_writer(*list.query_directory, path, 0, true);
  return guarded(path, [&] {
    Result result = check_program(*list.join(std::move(programs)), options);
    hedge_advice(result);
    return result;
  });
}

}  // namespace

decltype(CheckOptions::on_query) query_writer(const std::string& directory, const std::string& file,
                                              std::size_t position, bool is_alone) {
  std::string stem = file == "-" ? "stdin" : file.substr(file.rfind('/') + 1);
  stem = stem.substr(0, stem.rfind('.'));
  const std::string prefix =
      is_alone ? fmt::format("{}/{}", directory, stem) : fmt::format("{}/{}-{}", directory, position + 1, stem);
  return [prefix](const std::string& name, const std::string& script) {
    write_file(fmt::format("{}.{}.smt2", prefix, name), script);
  };
}

std::vector<Result> check_files(const FileList& files, const CheckOptions& options) {
  const std::vector<Result> all = expand(files);
  const auto position_of = [&](std::size_t index) { return index * files.shard.count + files.shard.index - 1; };
  std::vector<Result> results;
  while (position_of(results.size()) < all.size()) results.push_back(all[position_of(results.size())]);
  if (files.query_directory) make_directory(*files.query_directory);
  if (files.join) return {check_joined(all, options, files)};

  std::atomic<std::size_t> finished = 0;
  parallel_for(results.size(), options.jobs, [&](std::size_t index) {
    if (!results[index].reason.empty()) return;
    const std::string file = results[index].file;
    CheckOptions own = options;
    own.jobs = std::max(1U, options.jobs / static_cast<unsigned>(results.size()));
    if (files.on_progress)
      own.on_stage = [&](std::string_view stage) { files.on_progress(finished, results.size(), file, stage); };
    if (files.query_directory) {
      own.on_query = query_writer(*files.query_directory, file, position_of(index), all.size() == 1);
    }
    results[index] = check_file(file, own, files);
    ++finished;
  });
  return results;
}

}  // namespace chunkproof::check
