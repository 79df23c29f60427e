#include <algorithm>
#include <map>
#include <ranges>

#include "core/standing_assumptions.hpp"
#include "report/report.hpp"
#include "support/byte_size.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::report {
namespace {

constexpr Names<Engine, 5> engine_words{
    {"Z3", "graph engine", "interpreter", "Z3, whole question", "certificate checker"}};
constexpr std::size_t most_steps_shown = 10;

std::string covered_calls_text(const Coverage& covers) {
  const std::string least = byte_size_text(covers.min_bytes);
  if (!covers.max_bytes) return covers.min_bytes == 0 ? "calls of any size" : fmt::format("calls from {} on", least);
  const std::uint64_t most = *covers.max_bytes;
  if (most == 0 || most < covers.min_bytes) return "no call";
  // A range that leaves out a round end reads best that way.
  const bool ends_below_round_size = most % kib == kib - 1 && most + 1 != 0;
  const std::string end = ends_below_round_size ? "below " + byte_size_text(most + 1) : byte_size_text(most);
  if (covers.min_bytes > 0) return fmt::format("calls from {} to {}", least, end);
  return fmt::format("calls {}{}", ends_below_round_size ? "" : "up to ", end);
}

std::string subject_text(const Subject& subject, const Bounds& bounds) {
  std::string what = subject.collective.empty() ? "safety only" : subject.collective;
  if (subject.root) what += fmt::format(" with root {}", *subject.root);
  if (subject.free_outputs && subject.free_outputs->first > 0)
    what += fmt::format(" with {} of {} output chunks left free", subject.free_outputs->first,
                        subject.free_outputs->second);
  const std::vector<std::string> placements = placement_names.of(subject.placements);
  if (!subject.plans.empty()) what = fmt::format("{} for {}", counted(subject.plans.size(), "plan"), what);
  if (!subject.rank_counts.empty()) return fmt::format("{}, {}", what, listed(placements));
  if (bounds.ranks)
    return fmt::format("{}, {}; this is a sweep, and no proof for other sizes", what, listed(placements));
  if (subject.min_ranks) {
    return fmt::format("{}, for every n >= {}{}{}, {}", what, *subject.min_ranks,
                       subject.size_condition.empty() ? "" : " with ", subject.size_condition, listed(placements));
  }
  return fmt::format("{}, {}, {}, {}", what, counted(static_cast<std::uint64_t>(subject.ranks), "rank"),
                     counted(subject.steps, "step"), listed(placements));
}

std::string bounds_text(const Bounds& bounds) {
  std::string text;
  if (bounds.ranks) text += fmt::format(" for n = {}..{} only", bounds.ranks->least, bounds.ranks->most);
  if (bounds.max_bytes) text += " up to " + byte_size_text(*bounds.max_bytes);
  if (bounds.slots)
    text += *bounds.slots == 0 ? " with unbounded FIFOs" : fmt::format(" with {} FIFO slots", *bounds.slots);
  return text;
}

/// "grids of 2x32 threads, and calls of 64, 8 and 64 (replay 1) elements".
std::string grids_and_calls_text(const Coverage::Launches& launches) {
  constexpr std::size_t most_calls_shown = 12;
  const std::vector<std::string> grids =
      transformed(launches.grids, [](const auto& grid) { return fmt::format("{}x{}", grid.blocks, grid.threads); });
  std::vector<std::string> calls;
  for (const auto& call : launches.calls | std::views::take(most_calls_shown))
    calls.push_back(call.replay == 0 ? std::to_string(call.count)
                                     : fmt::format("{} (replay {})", call.count, call.replay));
  if (launches.calls.size() > calls.size())
    calls.push_back(fmt::format("{} more counts of", launches.calls.size() - calls.size()));
  return fmt::format("{}, and calls of {} elements",
                     grids.empty() ? "no grid" : "grids of " + listed(grids) + " threads", listed(calls));
}

/// Numbers of ranks that have the same grids and calls are named together.
std::string launches_text(const std::vector<Coverage::Launches>& all) {
  std::vector<std::string> parts;
  std::vector<std::string> ranks;
  for (std::size_t at = 0; at < all.size(); ++at) {
    ranks.push_back(std::to_string(all[at].ranks));
    const std::string rest = grids_and_calls_text(all[at]);
    if (at + 1 < all.size() && grids_and_calls_text(all[at + 1]) == rest) continue;
    parts.push_back(
        fmt::format("{} {}, {}", listed(ranks), ranks == std::vector<std::string>{"1"} ? "rank" : "ranks", rest));
    ranks.clear();
  }
  return " for " + join(parts, "; ");
}

std::string calls_text(const std::optional<Coverage>& covers) {
  if (covers && !covers->launches.empty()) return launches_text(covers->launches);
  if (!covers || !covers->calls) return "";
  const Coverage::Calls& calls = *covers->calls;
  std::string text = " for " + (calls.count ? counted(*calls.count, "call") : "any number of calls");
  if (calls.graph_calls) text = " for replays of a graph of " + counted(*calls.graph_calls, "call");
  if (calls.rounds) text += " of up to " + counted(*calls.rounds, "round");
  const std::string even = calls.divide_evenly ? "even " : "";
  if (calls.are_sampled) return text + fmt::format(" at sampled {}sizes only", even);
  return text + (calls.have_one_size ? fmt::format(" of one {}size", even) : fmt::format(" of mixed {}sizes", even));
}

std::string safe_graphs_text(const Coverage::SafeGraphs& graphs) {
  const std::int32_t least = graphs.least_calls;
  const std::int32_t step = graphs.need_even_calls ? 2 : 1;
  return fmt::format(
      "safe graphs: if all calls are replays of one graph, it may have {}, {}, {}, ... calls of one size{}; then "
      "replace --assume eager with --graph-calls {} --assume same-size{}",
      least, least + step, least + 2 * step, graphs.need_fixed_buffers ? " on the same allocations" : "", least,
      graphs.need_fixed_buffers ? " --assume fixed-buffers" : "");
}

/// A family that is proved for some callers has its failing size in each finding instead.
std::optional<std::int32_t> ranks_in_verdict(const Result& result) {
  return result.proved_with.empty() ? result.failing_ranks() : std::nullopt;
}

void write_verdict(std::string& page, const Result& result) {
  std::string text = result.file;
  if (result.subject && result.subject->plans.size() > 1 && result.subject->plans.front().second == result.file)
    text += fmt::format(" and {} more", result.subject->plans.size() - 1);
  if (!result.reason_file.empty()) text += ": " + result.reason_file;
  if (result.reason_line != 0) text += fmt::format(":{}", result.reason_line);
  text += fmt::format(": {}", verdict_names[result.verdict]);
  if (!result.proved_with.empty()) text += " for some callers; proved with";
  for (const WayOut& way_out : result.proved_with) text += " " + option_text(way_out);
  text += bounds_text(result.bounds) + calls_text(result.covers);
  if (const std::optional<std::int32_t> ranks = ranks_in_verdict(result)) text += " " + ranks_text(result, *ranks);
  const bool is_unasked = (result.engine == Engine::smt || result.engine == Engine::whole) && !result.asked_z3;
  if (result.engine && !is_unasked) text += fmt::format(" ({})", engine_words[*result.engine]);
  if (!result.reason.empty()) {
    text += ": " + result.reason;
  } else if (!result.summary.empty()) {
    text += ": " + result.summary;
  } else if (result.verdict == Verdict::completed && !result.covers) {
    text += ": one run went well, which proves nothing of the others";
  } else if (result.subject && (result.is_proved_for_some_callers() || result.covers || result.subject->root)) {
    text += ": " + subject_text(*result.subject, result.bounds);
  }
  if (!result.instance_of.empty()) text += "; an instance of " + result.instance_of;
  page += report_line("{}", text);
  if (!result.invariant.empty()) page += report_line("invariant:");
  for (const std::string& sentence : result.invariant) page += report_line("  {}", sentence);
}

std::string place_text(const std::string& path, const ShownStep& step) {
  if (step.line == 0 && !step.path.empty()) return step.path;
  const std::string& file = step.file.empty() ? path : step.file;
  return file.substr(file.rfind('/') + 1) + (step.line == 0 ? "" : fmt::format(":{}", step.line));
}

void write_heading(std::string& page, const Result& result, const Finding& finding, const std::string& file) {
  std::string text = fmt::format("{}[{}]: ", severity_names[finding.severity], kind_names[finding.kind]);
  if (finding.steps.empty() && finding.line != 0) text += fmt::format("{}:{}: ", file, finding.line);
  if (finding.ranks && !ranks_in_verdict(result)) text += ranks_text(result, *finding.ranks) + ", ";
  text += finding.message;
  if (finding.needs_placement) {
    text += fmt::format(" when called {}", placement_names[*finding.placement]);
  }
  if (finding.occurrences.size() > 1) {
    const std::size_t ranks = finding.ranks_of_others();
    text += fmt::format(" (and {} more{})", finding.occurrences.size() - 1,
                        ranks == 0 ? "" : " on " + counted(ranks, "rank"));
  }
  page += report_line("{}", text);
}

void write_body(std::string& page, const Finding& finding, const std::string& file) {
  if (!finding.expected.empty()) page += report_line("  expected  {}", finding.expected);
  if (!finding.found.empty()) page += report_line("  found     {}", finding.found);
  for (const std::string& detail : finding.details) page += report_line("  {}", detail);
  if (finding.reaches_output == Reach::no) page += report_line("  it cannot change an output");
  if (finding.reaches_output == Reach::yes && finding.details.empty()) page += report_line("  it can change an output");
  if (finding.counterexample && !finding.counterexample->chunk_bytes.empty())
    page += report_line("  shown with {}", chunk_sizes_text(finding.counterexample->chunk_bytes));
  if (finding.counterexample && !finding.counterexample->plans.empty())
    page += report_line("  the plans of those calls are {}", listed(finding.counterexample->plans));
  page += step_table(file, finding.steps, most_steps_shown);
  if (!finding.advice.empty()) page += report_line("  fix: {}", finding.advice);
}

void write_result(std::string& page, const Result& result, bool is_alone) {
  write_verdict(page, result);
  const std::string_view indent = is_alone ? "" : "  ";
  if (result.covers || result.needs) page += report_line("{}{}", indent, coverage_text(result));
  if (result.covers && !result.covers->exclusions.empty())
    page += report_line("{}leaves out: {}", indent, join(result.covers->exclusions, "; "));
  if (result.covers && result.covers->safe_graphs && std::ranges::count(result.proved_with, WayOut(Promise::eager)) > 0)
    page += report_line("{}{}", indent, safe_graphs_text(*result.covers->safe_graphs));
  // The verdict line has the whole path, and steps need the width.
  const std::string file = result.file.substr(result.file.rfind('/') + 1);
  std::vector<Location> outputs_told;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::note && !is_alone && result.verdict == Verdict::proved) continue;
    if (finding.kind == Kind::runtimes && finding.severity != Severity::error && !result.is_proved_for_some_callers() &&
        result.verdict == Verdict::violated)
      continue;
    write_heading(page, result, finding, file);
    // A lost and a foreign contribution in one output are one story.
    if (!finding.expected.empty() && finding.location) {
      if (std::ranges::count(outputs_told, *finding.location) > 0) continue;
      outputs_told.push_back(*finding.location);
    }
    write_body(page, finding, file);
  }
  if (result.stages.empty()) return;
  for (const std::string& row : stage_table(result.stages)) page += report_line("{}", row);
}

}  // namespace

std::string ranks_text(const Result& result, std::int32_t ranks) {
  const bool is_launch = result.subject && !result.subject->rank_counts.empty();
  return is_launch ? "at " + counted(static_cast<std::uint64_t>(ranks), "rank") : fmt::format("at n = {}", ranks);
}

std::string step_table(const std::string& file, const std::vector<ShownStep>& steps, std::size_t most) {
  std::size_t place_width = 0;
  std::size_t step_width = 0;
  std::size_t type_width = 4;
  for (const ShownStep& step : steps) {
    type_width = std::max(type_width, step.type.size());
    place_width = std::max(place_width, place_text(file, step).size());
    step_width = std::max(step_width, step_text(step.ref).size());
  }
  std::string page;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    std::size_t skipped = 0;
    if (steps.size() > most && index == most - 3) skipped = steps.size() - 2 - index;
    index += skipped;
    const ShownStep& step = steps[index];
    skipped += step.skipped_before;
    if (skipped != 0) page += report_line("  ... {}", counted(skipped, "more step"));
    page += report_line("  {:<{}}  {:<{}}  {:<{}}  {}{}{}", place_text(file, step), place_width, step_text(step.ref),
                        step_width, step.type, type_width, step.text,
                        step.line != 0 && !step.path.empty() ? "  at " + step.path : "",
                        step.first_wrong ? "   <- first wrong step" : "");
  }
  return page;
}

std::string coverage_text(const Result& result) {
  std::vector<std::string> parts;
  if (result.covers && !result.covers->launches.empty())
    return fmt::format("needs: {} on a rank", counted(result.needs->blocks, "resident block"));
  if (result.covers) {
    parts.push_back("covers: " + covered_calls_text(*result.covers));
    if (result.covers->multiple_of > 1 && result.covers->max_bytes != 0) {
      const std::uint64_t step = result.covers->multiple_of;
      parts.back() +=
          ", in steps of " + (result.covers->counts_elements ? counted(step, "element") : byte_size_text(step));
    }
    if (!result.covers->remark.empty()) parts.back() += fmt::format(" ({})", result.covers->remark);
  }
  if (result.needs) {
    parts.push_back(fmt::format("needs: {} and {} on a rank", counted(result.needs->blocks, "resident block"),
                                counted(result.needs->channels, "channel")));
  }
  return join(parts, "; ");
}

std::string text_report(const std::vector<Result>& results, Assumptions detail) {
  // All text gets here through report_line, so nothing from a file can reach the terminal as a control character.
  std::string page;
  std::map<Verdict, std::size_t> tally;
  std::vector<std::string> assumptions;
  for (const Result& result : results) {
    write_result(page, result, results.size() == 1);
    ++tally[result.verdict];
    for (const std::string& assumption : result.assumptions) {
      if (std::ranges::count(assumptions, assumption) == 0) assumptions.push_back(assumption);
    }
  }
  if (results.size() != 1) {
    std::vector<std::string> counts{counted(results.size(), "file")};
    for (const auto& [verdict, count] : tally) counts.push_back(fmt::format("{} {}", count, verdict_names[verdict]));
    page += report_line("{}", join(counts, ", "));
  }
  if (detail == Assumptions::in_short && std::erase_if(assumptions, standing::includes) > 0)
    assumptions.insert(assumptions.begin(), "hardware and runtime work as modelled (check --assumptions lists how)");
  if (!assumptions.empty()) page += report_line("assuming: {}", join(assumptions, "; "));
  return page;
}

}  // namespace chunkproof::report
