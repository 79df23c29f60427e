#include "report/report.hpp"

#include <algorithm>

#include "tools/why/why.hpp"

namespace chunkproof::why {
namespace {

using report::step_table;

std::string trace_text(const Trace& trace) {
  constexpr std::size_t most = 12;
  std::vector<std::string> parts;
  const std::size_t skipped = trace.size() - std::min(trace.size(), most);
  if (skipped > 0) parts.push_back(counted(skipped, "earlier action"));
  for (std::size_t index = skipped; index < trace.size(); ++index) {
    const Action& action = trace[index];
    const std::string thread = action.step.thread == StepRef::whole_block ? "" : fmt::format("{}:", action.step.thread);
    parts.push_back(fmt::format("{}:{}:{}{}", action.step.rank, action.step.block, thread, action.step.step));
    if (action.part) parts.back() += fmt::format(" {}[{}]", operation_names[action.part->operation], action.part->lane);
  }
  return join(parts, ", ");
}

std::string ordering_text(const std::string& file, const Ordering& ordering) {
  std::string text = fmt::format("{}: {}\n{}", printable(file), ordering.summary, step_table(file, ordering.chain));
  if (!ordering.runs) return text;
  return text + fmt::format("either of these can go first:\n{}one run:  {}\nanother:  {}\n",
                            step_table(file, ordering.unordered), trace_text(ordering.runs->trace),
                            trace_text(ordering.runs->other_trace));
}

/// Folds long stretches that only pass one value on.
std::vector<ShownStep> tree_steps(const std::vector<Derivation::Row>& rows) {
  constexpr std::size_t margin = 3;
  std::vector<ShownStep> steps;
  std::uint32_t skipped = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Derivation::Row& row = rows[index];
    const auto is_alike = [&](const Derivation::Row& other) {
      return other.value == row.value && other.depth == row.depth;
    };
    if (index >= margin && index + margin < rows.size() && std::all_of(&row - margin, &row + margin + 1, is_alike)) {
      ++skipped;
      continue;
    }
    steps.push_back(row.step);
    steps.back().text =
        fmt::format("{}{}  = {}", join(std::vector<std::string>(row.depth + 1), "| "), row.step.text, row.value);
    steps.back().skipped_before = std::exchange(skipped, 0);
  }
  return steps;
}

std::string derivation_text(const std::string& file, const Derivation& derivation) {
  constexpr Names<Derivation::Status, 5> judgements{{"as the collective asks", "which is wrong",
                                                     "and nothing is asked of it", "in one run; a race may change that",
                                                     "at the point where the schedule hangs"}};
  std::string text = fmt::format("{}: {}, {} ends as {}, {}\n", printable(file), placement_names[derivation.placement],
                                 derivation.chunk, derivation.found, judgements[derivation.status]);
  if (!derivation.expected.empty() && derivation.status != Derivation::Status::right)
    text += fmt::format("  expected  {}\n", derivation.expected);
  text += derivation.rows.empty() ? "  no step writes it\n" : step_table(file, tree_steps(derivation.rows));
  return derivation.race.empty() ? text : text + "the race:\n" + step_table(file, derivation.race);
}

void write_step_list(JsonWriter& json, const std::vector<ShownStep>& steps) {
  json.array(steps, [&](const ShownStep& step) { report::write_shown_step(json, step); });
}

void write_ordering(JsonWriter& json, const Ordering& ordering) {
  json.field("relation", relation_names[ordering.relation]);
  json.field("summary", ordering.summary);
  json.field("race", ordering.race.has_value());
  write_step_list(json.key("chain"), ordering.chain);
  if (!ordering.runs) return;
  write_step_list(json.key("unordered"), ordering.unordered);
  report::write_trace(json.key("trace"), ordering.runs->trace);
  report::write_trace(json.key("other_trace"), ordering.runs->other_trace);
}

void write_derivation(JsonWriter& json, const Derivation& derivation) {
  json.field("chunk", derivation.chunk);
  json.field("placement", placement_names[derivation.placement]);
  json.field("status", derivation_status_names[derivation.status]);
  json.field("found", derivation.found);
  if (!derivation.expected.empty()) json.field("expected", derivation.expected);
  json.key("tree").array(derivation.rows, [&](const Derivation::Row& row) {
    json.object([&] {
      json.field("depth", row.depth);
      json.field("value", row.value);
      report::write_shown_step(json.key("step"), row.step);
    });
  });
  if (!derivation.race.empty()) write_step_list(json.key("race"), derivation.race);
}

}  // namespace

std::string why_text(const std::string& file, const Answer& answer) {
  if (answer.obstacle) return report::text_report({*answer.obstacle});
  std::string text = answer.ordering ? ordering_text(file, *answer.ordering) : "";
  for (const Derivation& derivation : answer.derivations) text += derivation_text(file, derivation);
  for (const std::string& note : answer.notes) text += fmt::format("note: {}\n", note);
  return text;
}

std::string why_json(const std::string& file, const Answer& answer) {
  if (answer.obstacle) return report::json_report({*answer.obstacle});
  JsonWriter json;
  json.object([&] {
    json.field("schema", 1);
    json.field("file", file);
    if (answer.ordering) {
      write_ordering(json, *answer.ordering);
    } else {
      json.key("chunks").objects(answer.derivations, write_derivation);
    }
    json.field("notes", answer.notes);
  });
  return std::move(json).take();
}

}  // namespace chunkproof::why
