#include "family/lifting/lift.hpp"

#include <algorithm>
#include <numeric>

#include "core/verdict.hpp"
#include "family/lifting/series.hpp"
#include "family/matches.hpp"
#include "family/reader.hpp"
#include "family/sweep.hpp"
#include "formats/msccl/reader.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family::lifting {
namespace {

/// Any two sizes lie on a line, so it takes a third to show a pattern.
constexpr std::size_t fewest_sizes = 3;

using Files = std::vector<const CompiledFile*>;

Result no_family(const CompiledFile& file, std::string_view why, std::vector<Finding> findings = {}) {
  return {.file = file.path, .reason = fmt::format("no family fits: {}", why), .findings = std::move(findings)};
}

/// Completed if the file is of use.
Result load(CompiledFile& file) {
  file.schedule = msccl::read_xml(read_file(file.path));
  if (!collective_named(file.schedule.collective))
    return no_family(file, fmt::format("a family cannot have coll={}", in_quotes(file.schedule.collective)));
  if (file.schedule.ranks == 1) return no_family(file, "a family has at least 2 ranks");
  Result result;
  Findings findings;
  std::optional<msccl::ScheduleTask> task = prepare(file.schedule, {}, result.subject.emplace(), findings);
  if (!task) {
    result.reason = "the file cannot run";
    conclude(result, std::move(findings), {});
    return result;
  }
  if (!task->collective) return no_family(file, "the file does not fit the buffers of its collective");
  file.task = std::move(*task);
  file.sample = std::make_unique<Sample>(file.schedule, file.task.layouts.front());
  if (file.sample->blocks.empty()) return no_family(file, "the file has no steps");
  for (const SampleBlock& block : file.sample->blocks) {
    for (const SampleStep& step : block.steps) {
      if (step.work.count == 1) continue;
      result = no_family(file, fmt::format("at n = {}, {} moves {}, and each step of a family moves one", step.ranks,
                                           step_text(step.ref), counted(step.work.count, "chunk")));
      result.reason_line = file.schedule.step(step.ref).position.line;
      return result;
    }
  }
  return {.verdict = Verdict::completed};
}

std::string sizes_text(Series files) {
  std::set<std::int32_t> sizes;
  for (const CompiledFile* file : files) sizes.insert(file->schedule.ranks);
  std::vector<std::string> parts;
  for (auto next = sizes.begin(); next != sizes.end();) {
    const std::int32_t first = *next;
    std::int32_t last = first;
    while (++next != sizes.end() && *next == last + 1) ++last;
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}..{}", first, last));
  }
  return "n = " + join(parts, ", ");
}

bool is_right(const Family& family, RankRange sizes) {
  try {
    return sweep(family, sizes, {.engine = Engine::graph}).verdict == Verdict::proved;
  } catch (const InputError&) {
    return false;
  }
}

/// A family, and how all the files compare with it.
struct Trial {
  FittedFamily fitted;
  Files instances;
  std::vector<std::pair<const CompiledFile*, Finding>> others;
  /// It is right at its instances' sizes and at some larger ones. A fit that agrees with the files by chance, or that
  /// bends around a fault in one of them, seldom is.
  bool looks_right = false;

  /// Lower is better.
  auto rating() const { return std::tuple(!looks_right, others.size(), reading_effort(fitted.blocks)); }
};

/// Throws InputError if the family passes a limit.
Trial compare_files(FittedFamily fitted, const Files& all) {
  const Family family = read_family(fitted.text(all.front()->schedule.ranks));
  Trial trial{std::move(fitted)};
  std::set<std::int32_t> sizes;
  for (const CompiledFile* file : all) {
    if (std::optional<Finding> finding = difference(family, file->schedule, file->task)) {
      trial.others.emplace_back(file, std::move(*finding));
    } else {
      trial.instances.push_back(file);
      sizes.insert(file->schedule.ranks);
    }
  }
  if (sizes.size() < 2) return trial;
  for (const std::int32_t more : {1, 2, 7}) sizes.insert(all.back()->schedule.ranks + more);
  trial.looks_right = std::ranges::all_of(sizes, [&](std::int32_t size) { return is_right(family, {size, size}); });
  return trial;
}

/// Replaces `best` by any better fit to `part`.
void try_series(Series part, const Files& all, std::optional<Trial>& best, Misfit& misfit) {
  for (FittedFamily& fitted : fit_series(part, misfit)) {
    try {
      Trial trial = compare_files(std::move(fitted), all);
      if (!best || trial.rating() < best->rating()) best = std::move(trial);
      if (best->looks_right && best->others.empty()) return;
    } catch (const InputError& error) {
      misfit = {fmt::format("a family within the limits ({})", error.what())};
    }
  }
}

/// A file that breaks the pattern spoils each fit that it is part of. So these leave some files out.
std::vector<Files> parts_of(const Files& series) {
  std::vector<Files> parts;
  for (auto end = series.end(); end - series.begin() >= std::ptrdiff_t{fewest_sizes}; --end)
    parts.emplace_back(end - fewest_sizes, end);
  for (std::ptrdiff_t left_out = 0; series.size() < 2 * fewest_sizes && left_out < std::ssize(series); ++left_out) {
    Files& part = parts.emplace_back(series);
    part.erase(part.begin() + left_out);
  }
  std::erase(parts, series);
  return parts;
}

Result describe_misfit(const Misfit& misfit, const Files& series) {
  const std::string cause = fmt::format("over {}, nothing simple gives {}", sizes_text(series), misfit.what);
  if (!misfit.step) return no_family(*series.back(), cause);
  const SampleStep& step = *misfit.step();
  const CompiledFile& file =
      **std::ranges::find(series, step.ranks, [](const CompiledFile* one) { return one->schedule.ranks; });
  Result result =
      no_family(file, fmt::format("at n = {}, {} breaks the pattern: {}", step.ranks, step_text(step.ref), cause));
  result.reason_line = file.schedule.step(step.ref).position.line;
  return result;
}

std::vector<Result> describe_others(const Trial& trial) {
  std::vector<Result> results;
  for (auto [file, finding] : trial.others) {
    finding.kind = Kind::not_an_instance;
    finding.advice = "`chunkproof check` decides this file at its own size; lift the others without it";
    results.push_back(no_family(
        *file, fmt::format("n = {} breaks the pattern of {}", file->schedule.ranks, sizes_text(trial.instances)),
        {std::move(finding)}));
  }
  return results;
}

/// A program that was compiled only at every second size, say, may not be meant for the others. If the family fails
/// between the sizes, it claims only their like.
std::string size_condition(const FittedFamily& fitted, const Files& series) {
  const std::int32_t least = series.front()->schedule.ranks;
  std::int32_t stride = 0;
  for (const CompiledFile* file : series) stride = std::gcd(stride, file->schedule.ranks - least);
  for (std::int32_t divisor = 1; divisor <= stride && stride > 1; ++divisor) {
    if (stride % divisor != 0) continue;
    std::string condition = divisor == 1 ? "" : fmt::format("n%{} == {}", divisor, least % divisor);
    if (is_right(read_family(fitted.text(least, condition)), {least, least + stride})) return condition;
  }
  return "";
}

Lifted lift_files(const Files& all, const Files& series) {
  Misfit misfit;
  std::optional<Trial> best;
  try_series(series, all, best, misfit);
  const bool is_for_some_sizes = best && best->others.empty() && !size_condition(best->fitted, series).empty();
  for (const Files& part : parts_of(series)) {
    if (is_for_some_sizes || (best && best->looks_right && best->others.size() <= 1)) break;
    Misfit ignored;
    try_series(part, all, best, ignored);
  }
  if (!best) return {.results = {describe_misfit(misfit, series)}};
  if (best->instances.empty()) {
    const auto& [file, finding] = best->others.front();
    return {.results = {no_family(*file, finding.message)}};
  }
  if (!best->others.empty()) return {.results = describe_others(*best)};
  const std::int32_t least = series.front()->schedule.ranks;
  const std::string condition = size_condition(best->fitted, series);
  std::string summary = fmt::format("a family for n >= {}{}{}, not yet proved; the files match it at {}", least,
                                    condition.empty() ? "" : " with ", condition, sizes_text(series));
  return {best->fitted.text(least, condition), {{.verdict = Verdict::completed, .summary = std::move(summary)}}};
}

}  // namespace

Lifted lift(const std::vector<std::string>& paths, const std::string& output, std::optional<double> timeout_seconds) {
  const TimeLimit limit(timeout_seconds);
  Lifted lifted;
  std::vector<CompiledFile> files(paths.size());
  Files all;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    files[index].path = paths[index];
    all.push_back(&files[index]);
    Result result = guarded(paths[index], [&] { return load(files[index]); });
    if (result.verdict != Verdict::completed) lifted.results.push_back(std::move(result));
  }
  if (!lifted.results.empty()) return lifted;

  std::ranges::stable_sort(all, {}, [](const CompiledFile* file) { return file->schedule.ranks; });
  Files series;
  for (const CompiledFile* file : all) {
    if (series.empty() || series.back()->schedule.ranks < file->schedule.ranks) series.push_back(file);
  }
  if (series.size() < fewest_sizes) {
    throw InputError(fmt::format("lift needs files of at least {} rank counts, and these have only {}", fewest_sizes,
                                 sizes_text(series)));
  }
  Result stop = guarded(output, [&] {
    lifted = lift_files(all, series);
    return Result();
  });
  if (lifted.results.empty()) lifted.results.push_back(std::move(stop));
  if (lifted.family) lifted.results.front().file = output;
  return lifted;
}

}  // namespace chunkproof::family::lifting
