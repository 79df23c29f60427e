#include "report/report.hpp"

#include <ranges>

#include "support/byte_size.hpp"
#include "support/lists.hpp"
#include "support/quantities.hpp"
#include "tools/cost/cost_file.hpp"

namespace chunkproof::cost {
namespace {

constexpr std::size_t most_path_steps_in_json = 1000;
constexpr std::size_t path_steps_at_each_end = 4;
constexpr std::string_view claim = "the model ranks schedules; it does not predict times on a GPU, and proves nothing";

using Row = std::vector<std::string>;

void add_lines(std::string& text, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) text += printable(line) + '\n';
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.2f}x", ratio);
}

std::string cell_of(std::optional<double> figure, std::string (*as_text)(double)) {
  return figure ? as_text(*figure) : "-";
}

std::string verdict_text(const FileCost& file) {
  Result result = file.result;
  if (result.verdict == Verdict::completed) {
    const Subject& subject = *result.subject;
    result.summary =
        fmt::format("{}, {}, {}, {}", subject.collective.empty() ? "no known collective" : subject.collective,
                    counted(static_cast<std::uint64_t>(subject.ranks), "rank"), counted(subject.steps, "step"),
                    protocol_names[file.protocol]);
  }
  return report::text_report({result});
}

std::string occupancy_text(const std::optional<Occupancy>& busiest) {
  return busiest ? fmt::format("{}, {:3.0f}%", busiest->name, 100 * busiest->utilisation) : "-";
}

std::string tile_noun(const FileCost& file) {
  return file.is_plan ? "round" : "tile";
}

std::string size_text(const FileCost::AtSize& size) {
  const std::string in_words = byte_size_text(size.bytes);
  return in_words.substr(0, in_words.find(" (about"));
}

Row cost_row(const FileCost::AtSize& size) {
  const std::string bytes = size_text(size);
  if (!size.cost) return {bytes, "hangs", "-", "-", "-", "-", "-", "-"};
  const Cost& cost = *size.cost;
  return {bytes,
          time_text(cost.seconds),
          cell_of(cost.algorithm_bandwidth, bandwidth_text),
          cell_of(cost.bus_bandwidth, bandwidth_text),
          cell_of(cost.ratio_to_bound(), ratio_text),
          std::to_string(cost.tiles),
          occupancy_text(cost.busiest_link),
          occupancy_text(cost.busiest_block)};
}

std::vector<std::string> cost_table(const CostReport& report) {
  const FileCost& file = report.files.front();
  const bool compares = report.reference && !report.reference->sizes.empty();
  std::vector<Row> rows{
      {"size", "time", "algbw", "busbw", "of bound", tile_noun(file) + "s", "busiest link", "busiest block"}};
  if (compares) rows.back().insert(rows.back().end(), {"reference", "speedup"});
  for (std::size_t size = 0; size < file.sizes.size(); ++size) {
    rows.push_back(cost_row(file.sizes[size]));
    if (!compares) continue;
    const std::optional<Cost>& other = report.reference->sizes[size].cost;
    rows.back().push_back(other ? time_text(other->seconds) : "hangs");
    rows.back().push_back(cell_of(report.speedup(size), ratio_text));
  }
  return report::aligned_rows(rows);
}

/// A row for each file and a column for each size, and then where each file is best.
std::vector<std::string> ranking_lines(const CostReport& report) {
  std::vector<Row> rows{{"file"}};
  std::vector<std::string> winners;
  for (const FileCost& file : report.files) {
    if (file.sizes.empty()) continue;
    Row& row = rows.emplace_back(Row{file.result.file});
    std::vector<std::string> won;
    for (std::size_t size = 0; size < file.sizes.size(); ++size) {
      if (rows.size() == 2) rows.front().push_back(size_text(file.sizes[size]));
      row.push_back(file.seconds(size) ? time_text(*file.seconds(size)) : "hangs");
      if (report.best(size) == &file) won.push_back(size_text(file.sizes[size]));
    }
    winners.push_back(fmt::format("{} is best at {}", file.result.file, won.empty() ? "none of them" : listed(won)));
  }
  if (winners.empty()) return {};
  std::vector<std::string> lines = report::aligned_rows(rows);
  lines.insert(lines.end(), winners.begin(), winners.end());
  return lines;
}

std::vector<std::string> path_lines(const FileCost& costed, const Cost& cost) {
  const std::string& path = costed.result.file;
  const std::vector<TimedStep>& steps = cost.critical_path;
  const std::string file = path.substr(path.rfind('/') + 1);
  const bool is_extrapolated = cost.simulated_tiles < cost.tiles;
  std::vector<std::string> lines{
      fmt::format("critical path at {}{}: {}", byte_size_text(cost.bytes),
                  is_extrapolated ? fmt::format(", over {} of its {}s", cost.simulated_tiles, tile_noun(costed)) : "",
                  counted(steps.size(), "step"))};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    if (index == path_steps_at_each_end && steps.size() > 2 * path_steps_at_each_end + 1) {
      index = steps.size() - path_steps_at_each_end;
      lines.push_back("  ... " + counted(index - path_steps_at_each_end, "more step"));
    }
    const TimedStep& step = steps[index];
    lines.push_back(
        fmt::format("  {:>9}  {}:{}  {}{}  {}", time_text(step.start), file, step.label.line, step_text(step.ref),
                    cost.tiles > 1 ? fmt::format(" {} {}", tile_noun(costed), step.tile) : "", step.label.name));
  }
  return lines;
}

std::string topology_text(const Topology& topology) {
  if (!topology.source.empty()) return fmt::format("{}; figures from {}", topology.name, topology.source);
  if (!topology.is_ideal()) return topology.name;
  return fmt::format("{}; a link of {} and {} for each pair of ranks, and no other cost", topology.name,
                     time_text(topology.link.alpha[Protocol::simple]), bandwidth_text(topology.link.bandwidth));
}

void write_path_step(JsonWriter& json, const TimedStep& step) {
  report::write_step_fields(json, step.ref);
  if (step.label.line != 0) json.field("line", step.label.line);
  json.field("text", step.label.name);
  json.field("tile", step.tile);
  json.field("start", step.start);
  json.field("end", step.end);
}

void write_occupancy(JsonWriter& json, const Occupancy& busiest) {
  json.field("name", busiest.name);
  json.field("bytes", busiest.bytes);
  json.field("utilisation", busiest.utilisation);
}

void write_cost(JsonWriter& json, const FileCost::AtSize& size, std::optional<double> speedup) {
  json.field("bytes", size.bytes);
  if (!size.cost) return json.field("seconds", nullptr);
  const Cost& cost = *size.cost;
  json.field("seconds", cost.seconds);
  json.field("speedup", speedup);
  json.field("algorithm_bandwidth", cost.algorithm_bandwidth);
  json.field("bus_bandwidth", cost.bus_bandwidth);
  json.field("lower_bound_seconds", cost.lower_bound);
  json.field("ratio_to_lower_bound", cost.ratio_to_bound());
  json.field("tiles", cost.tiles);
  json.field("simulated_tiles", cost.simulated_tiles);
  if (cost.busiest_link) json.key("busiest_link").object([&] { write_occupancy(json, *cost.busiest_link); }, one_line);
  if (cost.busiest_block)
    json.key("busiest_block").object([&] { write_occupancy(json, *cost.busiest_block); }, one_line);
  json.field("critical_path_steps", cost.critical_path.size());
  json.key("critical_path")
      .objects(cost.critical_path | std::views::take(most_path_steps_in_json), write_path_step, one_line);
}

/// What follows the members of the file's result.
void write_file_cost(JsonWriter& json, const CostReport& report, const FileCost& file) {
  const auto write_size = [&](const FileCost::AtSize& size) {
    const auto index = static_cast<std::size_t>(&size - file.sizes.data());
    write_cost(json, size, &file == &report.files.front() ? report.speedup(index) : std::nullopt);
    if (report.files.size() > 1) json.field("best", report.best(index) == &file);
  };
  if (!file.sizes.empty()) json.field("protocol", protocol_names[file.protocol]);
  if (file.sizes.size() == 1) write_size(file.sizes.front());
  json.key("sizes").array(file.sizes, [&](const FileCost::AtSize& size) { json.object([&] { write_size(size); }); });
  if (file.figures) json.key("figures").object([&] { report::write_figures(json, *file.figures); });
}

}  // namespace

std::string cost_text(const CostReport& report) {
  const std::vector<std::string> ending{"topology: " + topology_text(report.topology), std::string(claim)};
  std::string text;
  for (const FileCost& file : report.files) text += verdict_text(file);
  if (report.files.size() > 1) {
    add_lines(text, ranking_lines(report));
    add_lines(text, ending);
    return text;
  }
  const FileCost& file = report.files.front();
  if (report.reference) text += "reference " + verdict_text(*report.reference);
  if (file.sizes.empty()) return text;
  add_lines(text, cost_table(report));
  if (report.reference && report.reference->figures) {
    add_lines(text,
              report::stage_table({{file.result.file, Stage::Status::base, *file.figures},
                                   {report.reference->result.file, Stage::Status::base, *report.reference->figures}}));
  }
  if (const std::optional<Cost>& last = file.sizes.back().cost) add_lines(text, path_lines(file, *last));
  add_lines(text, ending);
  return text;
}

std::string cost_json(const CostReport& report) {
  const std::vector<Result> results = transformed(report.files, &FileCost::result);
  return report::json_report(results, [&](JsonWriter& json, std::size_t index) {
    write_file_cost(json, report, report.files[index]);
    if (report.reference) {
      json.key("reference").object([&] {
        report::write_result(json, report.reference->result);
        write_file_cost(json, report, *report.reference);
      });
    }
    json.field("topology", report.topology.name);
    json.field("topology_description", topology_text(report.topology));
    json.field("model", claim);
  });
}

}  // namespace chunkproof::cost
