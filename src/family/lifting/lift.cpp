#include "family/lifting/lift.hpp"

#include <algorithm>

#include "core/verdict.hpp"
#include "family/lifting/series.hpp"
#include "family/matching/matching.hpp"
#include "family/syntax/syntax.hpp"
#include "formats/msccl/xml.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family::lifting {
namespace {

/// Any two sizes lie on a line, so it takes a third to show a pattern.
constexpr std::size_t fewest_sizes = 3;

using Files = std::vector<const CompiledFile*>;

Result no_family(const CompiledFile& file, std::string_view why, std::vector<Finding> findings = {}) {
  return {.file = file.path, .reason = fmt::format("no family fits: {}", why), .findings = std::move(findings)};
}

std::vector<std::int32_t> extents_of(const SizedFile& file, const std::vector<std::string>& names) {
  std::vector<std::int32_t> extents;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(file.parameters, name, [](const auto& parameter) { return parameter.first; });
    if (found != file.parameters.end()) extents.push_back(found->second);
  }
  if (extents.size() != names.size() || file.parameters.size() != names.size())
    throw InputError(fmt::format("{} names other parameters than the first file", file.path));
  return extents;
}

/// Completed if the file is of use. Without `extents`, its size is its rank count.
Result load(CompiledFile& file, const std::vector<std::int32_t>& extents) {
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
  file.replica = std::make_unique<Replica>(file.schedule, file.task.layouts.front(),
                                           extents.empty() ? Size(file.schedule.ranks) : Size(extents));
  if (file.replica->blocks.empty()) return no_family(file, "the file has no steps");
  return {.verdict = Verdict::completed};
}

/// A family, and how all the files compare with it.
struct Trial {
  Family family;
  Files instances;
  std::vector<std::pair<const CompiledFile*, Finding>> others;
  /// It is right at its instances' sizes and at some larger ones. A fit that agrees with the files by chance, or that
  /// bends around a fault in one of them, seldom is.
  bool looks_right = false;

  /// Lower is better.
  auto rating() const { return std::tuple(!looks_right, others.size(), reading_effort(write_blocks(family))); }
};

/// Throws InputError if the family passes a limit.
Trial compare_files(const Family& family, const Files& all) {
  Trial trial{family};
  std::set<Size> sizes;
  for (const CompiledFile* file : all) {
    if (std::optional<Finding> finding = difference(family, file->size(), file->schedule, file->task)) {
      trial.others.emplace_back(file, std::move(*finding));
    } else {
      trial.instances.push_back(file);
      sizes.insert(file->size());
    }
  }
  if (sizes.size() < 2) return trial;
  trial.looks_right =
      is_right(family, {sizes.begin(), sizes.end()}) && is_right(family, larger_sizes(family, all.back()->size()));
  return trial;
}

/// Replaces `best` by any better fit to `part`.
void try_series(Series part, const Family& claim, const Files& all, std::optional<Trial>& best, Misfit& misfit) {
  for (const Family& family : fit_series(part, claim, misfit)) {
    try {
      Trial trial = compare_files(family, all);
      if (best && trial.rating() >= best->rating()) continue;
      require_readable(family);
      best = std::move(trial);
      if (best->looks_right && best->others.empty()) return;
    } catch (const InputError& error) {
      misfit = {fmt::format("a family within the limits ({})", error.what())};
    }
  }
}

/// A file that breaks the pattern spoils each fit that it is part of. So these leave some files out.
std::vector<Files> parts_of(const Files& series, std::size_t dimensions) {
  const std::size_t length = fewest_sizes * dimensions;
  std::vector<Files> parts;
  const std::size_t stride = dimensions == 1 ? 1 : length;
  for (std::size_t end = series.size(); end >= length; end -= stride)
    parts.emplace_back(series.data() + (end - length), series.data() + end);
  for (std::ptrdiff_t left_out = 0; series.size() < 2 * fewest_sizes && left_out < std::ssize(series); ++left_out) {
    Files& part = parts.emplace_back(series);
    part.erase(part.begin() + left_out);
  }
  std::erase(parts, series);
  return parts;
}

Result describe_misfit(const Misfit& misfit, const Files& series, const Family& claim) {
  const std::string cause = fmt::format("over {}, nothing simple gives {}", sizes_text(series, claim), misfit.what);
  if (!misfit.step) return no_family(*series.back(), cause);
  const ReplicaStep& step = *misfit.step();
  const auto found = std::ranges::find(series, *step.size, &CompiledFile::size);
  const CompiledFile& file = **found;
  Result result = no_family(
      file, fmt::format("at {}, {} breaks the pattern: {}", sizes_text({found, 1}, claim), step_text(step.ref), cause));
  result.reason_line = file.schedule.step(step.ref).position.line;
  return result;
}

std::vector<Result> describe_others(const Trial& trial) {
  std::vector<Result> results;
  for (auto [file, finding] : trial.others) {
    finding.kind = Kind::not_an_instance;
    finding.advice = "`chunkproof check` decides this file at its own size; lift the others without it";
    results.push_back(no_family(*file,
                                fmt::format("{} breaks the pattern of {}", sizes_text({&file, 1}, trial.family),
                                            sizes_text(trial.instances, trial.family)),
                                {std::move(finding)}));
  }
  return results;
}

Lifted lift_files(const Files& all, const Files& series, const std::vector<Family>& claims) {
  Misfit misfit;
  std::optional<Trial> best;
  const auto is_settled = [&](std::size_t most_others) {
    return best && best->looks_right && best->others.size() <= most_others;
  };
  for (const Family& claim : claims) {
    if (!is_settled(0)) try_series(series, claim, all, best, misfit);
  }
  const bool is_for_some_sizes = best && best->others.empty() && !stride_condition(best->family, series).empty();
  for (const Files& part : parts_of(series, claims.front().dimensions.size())) {
    if (is_for_some_sizes || is_settled(1)) break;
    Misfit ignored;
    try_series(part, claims.front(), all, best, ignored);
  }
  if (!best) return {.results = {describe_misfit(misfit, series, claims.front())}};
  if (best->instances.empty()) {
    const auto& [file, finding] = best->others.front();
    return {.results = {no_family(*file, finding.message)}};
  }
  if (!best->others.empty()) return {.results = describe_others(*best)};
  Family& family = best->family;
  if (family.sizes.empty()) family.sizes = stride_condition(family, series);
  std::string summary = fmt::format("a family for {}, not yet proved; the files match it at {}", claim_text(family),
                                    sizes_text(series, family));
  return {write_family(family), {{.verdict = Verdict::completed, .summary = std::move(summary)}}, best->looks_right};
}

/// `names` are those of the dimensions, outermost first.
Lifted lift_with(const std::vector<SizedFile>& given, const std::vector<std::string>& names,
                 const std::string& output) {
  Lifted lifted;
  std::vector<CompiledFile> files(given.size());
  Files all;
  for (const SizedFile& one : given) {
    CompiledFile& file = files[all.size()];
    file.path = one.path;
    all.push_back(&file);
    const std::vector<std::int32_t> extents = extents_of(one, names);
    Result result = guarded(one.path, [&] { return load(file, extents); });
    if (result.verdict != Verdict::completed) lifted.results.push_back(std::move(result));
  }
  if (!lifted.results.empty()) return lifted;

  std::ranges::stable_sort(all, {}, [](const CompiledFile* file) { return file->size(); });
  Files series;
  for (const CompiledFile* file : all) {
    if (series.empty() || series.back()->size() < file->size()) series.push_back(file);
  }
  const std::vector<Family> claims = likely_claims(series, names);
  if (series.size() < fewest_sizes) {
    throw InputError(fmt::format("lift needs files of at least {} {}, and these have only {}", fewest_sizes,
                                 names.empty() ? "rank counts" : "sizes", sizes_text(series, claims.front())));
  }
  const std::optional<Result> stop = failure_of(output, [&] {
    lifted = lift_files(all, series, claims);
    if (lifted.looks_right) return;
    bool has_changed = false;
    for (const CompiledFile& file : files) has_changed = file.replica->count_channels_by_link() || has_changed;
    if (!has_changed) return;
    if (Lifted other = lift_files(all, series, claims); other.looks_right) lifted = std::move(other);
  });
  if (lifted.results.empty()) lifted.results.push_back(stop.value());
  if (lifted.family) lifted.results.front().file = output;
  return lifted;
}

}  // namespace

Lifted lift(const std::vector<SizedFile>& files, const std::string& output, std::optional<double> timeout_seconds) {
  const TimeLimit limit(timeout_seconds);
  auto names = transformed(files.front().parameters, [](const auto& parameter) { return parameter.first; });
  Lifted lifted = lift_with(files, names, output);
  if (lifted.looks_right || names.empty()) return lifted;
  // The order in which they are named need not be that in which the ranks are counted.
  std::ranges::reverse(names);
  Lifted other = lift_with(files, names, output);
  return other.looks_right || (other.family && !lifted.family) ? other : lifted;
}

}  // namespace chunkproof::family::lifting
