#include <unordered_map>

#include "report/report.hpp"
#include "tools/view/view.hpp"

namespace chunkproof::view {
namespace {

constexpr Names<Reach, 3> reach_names{{"no", "yes", "undecided"}};

/// Writes what page/data.js reads. What there is much of goes in rows without names, and texts in them by number.
class ViewWriter {
 public:
  ViewWriter(JsonWriter& json, const View& view) : json_(json), view_(view) {
    for (const auto& [key, box] : view.steps) step_numbers_.emplace(key, step_numbers_.size());
  }

  void write(const Result& result) {
    json_.field("file", result.file);
    json_.field("verdict", verdict_names[result.verdict]);
    json_.field("report", report::text_report({result}, report::Assumptions::in_full));
    json_.field("name", result.subject ? result.subject->name : "");
    json_.field("line", result.reason_file.empty() ? result.reason_line : 0);
    json_.field("notes", view_.notes);
    if (view_.is_set) put_field("plans", result.subject->plans);
    std::size_t index = 0;
    json_.key("findings").array(result.findings, [&](const Finding& finding) {
      json_.object([&] { write_finding(finding, view_.runs_of_finding[index++]); });
    });
    put_field("steps", view_.steps);
    put_field("captions", view_.captions);
    put_field("arrows", view_.arrows);
    put_field("lines", view_.lines);
    put_field("plainRun", view_.plain_run);
    json_.key("runs").array(view_.runs, [&](const Run& run) { json_.object([&] { write_run(run); }); });
    json_.field("texts", texts_);
  }

 private:
  void write_finding(const Finding& finding, const std::vector<RunId>& runs) {
    json_.field("kind", kind_names[finding.kind]);
    json_.field("severity", severity_names[finding.severity]);
    json_.field("message", finding.message);
    if (finding.needs_placement) json_.field("placement", placement_names[*finding.placement]);
    if (finding.reaches_output) json_.field("reachesOutput", reach_names[*finding.reaches_output]);
    if (view_.is_set && finding.counterexample && !finding.counterexample->plans.empty()) {
      json_.field("calls", fmt::format("shown with calls of {}, with {}", listed(finding.counterexample->plans),
                                       chunk_sizes_text(finding.counterexample->chunk_bytes)));
    }
    json_.field("count", finding.occurrences.size());
    json_.field("details", finding.details);
    json_.field("advice", finding.advice);
    json_.field("expected", finding.expected);
    json_.field("found", finding.found);
    json_.field("line", finding.line);
    json_.field("isCycle", finding.is_cycle);
    json_.field("runs", runs);
    put_field("steps", finding.steps);
    constexpr std::size_t most_listed = 500;
    put_field("places", std::span(finding.occurrences).first(std::min(most_listed, finding.occurrences.size())));
  }

  void write_run(const Run& run) {
    json_.field("setting", run.setting);
    json_.field("fault", run.fault);
    json_.field("mainCell", run.main_cell());
    put_field("cells", run.cells);
    put_field("gauges", run.gauges);
    put_field("nodes", run.nodes);
    put_field("frames", run.frames);
    put_field("arrows", run.arrows);
    put_field("hanging", run.hanging);
  }

  template <class Value>
  void put_field(std::string_view name, const Value& value) {
    json_.key(name);
    put(value);
  }

  template <class... Values>
  void row(const Values&... values) {
    json_.list([&] { (put(values), ...); });
  }

  template <std::ranges::range Items>
  void put(const Items& items) {
    json_.array(items, [&](const auto& item) { put(item); });
  }
  template <std::integral Number>
  void put(Number number) {
    json_.value(static_cast<std::int64_t>(number));
  }
  template <class Tag>
  void put(Id<Tag> id) {
    put(id.value);
  }
  template <class IdType>
  void put(Maybe<IdType> id) {
    put(id ? id->value : -1);
  }
  void put(const std::string& text) {
    const auto [entry, is_new] = text_numbers_.try_emplace(text, texts_.size());
    if (is_new) texts_.push_back(text);
    put(entry->second);
  }
  void put(StepRef ref) { put(step_numbers_.at({ref})); }
  void put(const std::optional<StepRef>& ref) { put(ref ? static_cast<std::int64_t>(step_numbers_.at({*ref})) : -1); }

  void put(const std::pair<const BoxKey, Box>& step) {
    const StepRef ref = step.first.ref;
    const Box& box = step.second;
    row(ref.rank, ref.block, ref.step, box.type, box.text, box.line, box.path, box.file, ref.thread, box.own_text);
  }
  void put(const std::pair<std::string, std::string>& plan) { row(plan.first, plan.second); }
  void put(const std::pair<const StepRef, std::string>& caption) {
    row(caption.first.rank, caption.first.block, caption.second);
  }
  void put(const std::pair<const std::pair<std::string, std::uint32_t>, std::string>& line) {
    row(line.first.second, line.second, line.first.first);
  }
  void put(const ShownStep& step) {
    row(step_numbers_.at(view_.key_of(step)), step.text, step.first_wrong, step.skipped_before);
  }
  void put(const Occurrence& place) {
    const bool is_drawn = place.step && step_numbers_.contains({*place.step});
    std::string words = place.rank ? fmt::format("rank {}", *place.rank) : "";
    if (place.step) words = step_text(*place.step);
    row(place.other_step ? fmt::format("{} and {}", words, step_text(*place.other_step)) : words,
        is_drawn ? place.step : std::nullopt, place.rank.value_or(Rank(-1)),
        place.chunk ? operand_text(*place.chunk) : std::string());
  }
  void put(const Arrow& arrow) { row(arrow.from, arrow.to, static_cast<int>(arrow.kind), arrow.call); }
  void put(const Node& node) { row(node.sum, node.step, node.parts); }
  void put(const Gauge& gauge) { row(gauge.rank, gauge.name, gauge.first_reading, gauge.is_marked); }
  void put(const Cell& cell) {
    row(cell.rank, cell.name, cell.is_output, cell.first, cell.expected, cell.ends_wrong, cell.is_marked);
  }
  void put(const Frame::Write& write) { row(write.cell, write.node); }
  void put(const Frame::Reading& reading) { row(reading.gauge, reading.text); }
  void put(const Frame::Passage& passage) { row(passage.fifo, passage.node, passage.enters); }
  void put(const Frame& frame) {
    std::vector<std::string> part;
    if (!frame.begins_step || !frame.ends_step) part = operation_names.of(frame.operations);
    row(frame.step, frame.call, frame.round, frame.ends_step, join(part, ", "), frame.reads, frame.writes,
        frame.readings, frame.passages);
  }

  JsonWriter& json_;
  const View& view_;
  std::map<BoxKey, std::size_t> step_numbers_;
  std::vector<std::string> texts_;
  std::unordered_map<std::string, std::size_t> text_numbers_;
};

}  // namespace

std::string html_report(const std::vector<Result>& results, const std::vector<View>& views) {
  JsonWriter json;
  std::size_t index = 0;
  json.array(results, [&](const Result& result) {
    json.object([&] { ViewWriter(json, views[index++]).write(result); }, one_line);
  });
  constexpr std::string_view marker = "{{data}}";
  const std::string_view page = page_template();
  const std::size_t place = page.find(marker);
  std::string html(page.substr(0, place));
  // Without a "<", nothing from a file can end the element that holds the data.
  for (const char letter : std::move(json).take()) html += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  return html.append(page.substr(place + marker.size()));
}

}  // namespace chunkproof::view
