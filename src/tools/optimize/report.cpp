#include "report/report.hpp"

#include <algorithm>

#include "support/byte_size.hpp"
#include "support/json_writer.hpp"
#include "support/quantities.hpp"
#include "tools/optimize/optimize.hpp"
#include "tools/optimize/tune.hpp"

namespace chunkproof::optimize {
namespace {

std::string line(const std::string& text) {
  return printable(text) + '\n';
}

std::string change_text(double before, double after) {
  const bool is_same = !is_less(before, after) && !is_less(after, before);
  return fmt::format("{} -> {} ({})", time_text(before), time_text(after),
                     is_same || before == 0 ? "the same" : fmt::format("{:+.1f}%", 100 * (after / before - 1)));
}

template <class Row>
std::size_t size_width(const std::vector<Row>& rows) {
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, byte_size_text(row.bytes).size());
  return width;
}

std::string cost_heading(const std::string& topology) {
  return fmt::format("cost with topology {}; the model ranks schedules and does not predict times on a GPU", topology);
}

std::string pass_text(const PassOutcome& outcome) {
  std::vector<std::string> counts;
  if (outcome.kept > 0) counts.push_back(counted(outcome.kept, "edit") + " kept");
  if (outcome.dropped > 0) counts.push_back(counted(outcome.dropped, "edit") + " dropped");
  std::string text =
      line(fmt::format("{:<14}{}", pass_names[outcome.pass], counts.empty() ? "nothing to do" : join(counts, ", ")));
  if (!outcome.remark.empty()) text += line("  " + outcome.remark);
  for (const std::string& reason : outcome.reasons) text += line("  " + reason);
  return text;
}

void write_cost(JsonWriter& json, std::uint64_t bytes, double before, double after) {
  json.field("bytes", bytes);
  json.field("seconds_before", before);
  json.field("seconds_after", after);
}

}  // namespace

std::string optimization_text(const Optimization& optimization, const std::string& topology) {
  std::string text = report::text_report({optimization.result});
  if (optimization.result.verdict != Verdict::proved) return text + line("nothing was written");
  for (const PassOutcome& outcome : optimization.passes) text += pass_text(outcome);
  text += line(cost_heading(topology) + ":");
  const std::size_t width = size_width(optimization.costs);
  for (const CostChange& cost : optimization.costs) {
    text += line(fmt::format("  {:<{}}  {}", byte_size_text(cost.bytes), width,
                             change_text(cost.seconds_before, cost.seconds_after)));
  }
  for (const std::string& refusal : optimization.lost_runtimes) {
    text += line(fmt::format("warning: {}, though it loads the input; see --runtime", refusal));
  }
  return text;
}

std::string optimization_json(const Optimization& optimization, const std::string& topology) {
  return report::json_report({optimization.result}, [&](JsonWriter& json, std::size_t /*index*/) {
    if (optimization.result.verdict != Verdict::proved) return;
    json.key("passes").array(optimization.passes, [&](const PassOutcome& outcome) {
      json.object(
          [&] {
            json.field("pass", pass_names[outcome.pass]);
            json.field("kept", outcome.kept);
            json.field("dropped", outcome.dropped);
            json.field("reasons", outcome.reasons);
            if (!outcome.remark.empty()) json.field("remark", outcome.remark);
          },
          one_line);
    });
    json.field("topology", topology);
    json.key("costs").array(optimization.costs, [&](const CostChange& cost) {
      json.object([&] { write_cost(json, cost.bytes, cost.seconds_before, cost.seconds_after); }, one_line);
    });
    json.field("lost_runtimes", optimization.lost_runtimes);
  });
}

std::string tuning_text(const Tuning& tuning, const std::string& topology, const std::vector<std::string>& others) {
  if (tuning.files.empty()) return report::text_report(tuning.results) + line("nothing was written");
  std::vector<Result> verdicts = tuning.results;
  for (Result& result : verdicts) result.stages.clear();
  std::string text = report::text_report(verdicts);
  constexpr std::string_view row = "{:>11}  {:>11}  {:<8}  {:>9}  {:>8}  {:>{}}  {}";
  const std::size_t width = size_width(tuning.files);
  text += line(
      fmt::format(row, "minBytes", "maxBytes", "protocol", "instances", "channels", "at", width, "input -> tuned"));
  for (const TunedFile& file : tuning.files) {
    text += line(fmt::format(row, file.min_bytes, file.max_bytes, protocol_names[file.protocol], file.instances,
                             file.channels, byte_size_text(file.bytes), width,
                             change_text(file.seconds_before, file.seconds_after)));
  }
  text += line(cost_heading(topology));
  if (!others.empty()) {
    text += line(fmt::format("warning: the directory holds {}, such as {}, whose ranges may overlap these",
                             counted(others.size(), "other schedule"), others.front()));
  }
  return text;
}

std::string tuning_json(const Tuning& tuning, const std::string& topology, const std::vector<std::string>& others) {
  return report::json_report(tuning.results, [&](JsonWriter& json, std::size_t index) {
    if (tuning.files.empty()) return;
    const TunedFile& file = tuning.files[index];
    json.field("min_bytes", file.min_bytes);
    json.field("max_bytes", file.max_bytes);
    json.field("protocol", protocol_names[file.protocol]);
    json.field("instances", file.instances);
    json.field("channels", file.channels);
    json.field("topology", topology);
    json.key("cost").object([&] { write_cost(json, file.bytes, file.seconds_before, file.seconds_after); }, one_line);
    if (!others.empty()) json.field("other_files", others);
  });
}

}  // namespace chunkproof::optimize
