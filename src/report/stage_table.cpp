#include <algorithm>
#include <functional>

#include "ir/step_types.hpp"
#include "report/report.hpp"

namespace chunkproof::report {
namespace {

/// Step types in the format's order, then a plan's operations.
std::vector<std::string> types_in(const std::vector<Stage>& stages) {
  std::vector<std::string> types;
  for (const Stage& stage : stages) {
    for (const auto& [type, count] : stage.figures.steps_by_type) {
      if (std::ranges::count(types, type) == 0) types.push_back(type);
    }
  }
  std::ranges::stable_sort(types, {}, [](const std::string& type) {
    return std::ranges::find(step_type_names.spellings, type) - step_type_names.spellings.begin();
  });
  return types;
}

}  // namespace

std::vector<std::string> stage_table(const std::vector<Stage>& stages) {
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const std::string& title, const std::function<std::string(const Stage&)>& cell) {
    rows.push_back({title});
    for (const Stage& stage : stages) rows.back().push_back(cell(stage));
  };
  const auto add_count = [&](const std::string& title, std::size_t Figures::* count) {
    add_row(title, [&](const Stage& stage) { return std::to_string(stage.figures.*count); });
  };
  add_row("", [](const Stage& stage) {
    constexpr std::size_t widest = 24;
    const std::string name = stage.file.substr(stage.file.rfind('/') + 1);
    std::size_t start = name.size() - std::min(name.size(), widest);
    // Not inside a UTF-8 character.
    while (start < name.size() && (static_cast<unsigned char>(name[start]) & 0xC0U) == 0x80U) ++start;
    return (start == 0 ? "" : "...") + name.substr(start);
  });
  // Stages that were only counted, not compared, have no status to show.
  if (std::ranges::any_of(stages, [](const Stage& stage) { return stage.status != Stage::Status::base; })) {
    add_row("status", [](const Stage& stage) { return std::string(stage_status_names[stage.status]); });
  }
  add_count("steps", &Figures::steps);
  for (const std::string& type : types_in(stages)) {
    add_row("  " + type, [&](const Stage& stage) { return std::to_string(stage.figures.steps_of_type(type)); });
  }
  add_count("blocks", &Figures::blocks);
  add_count("channels", &Figures::channels);
  add_count("dependencies", &Figures::dependencies);
  add_row("chunks", [](const Stage& stage) { return std::to_string(stage.figures.chunks_per_loop); });
  add_count("scratch chunks", &Figures::scratch_chunks);
  add_row("bytes moved per byte",
          [](const Stage& stage) { return fmt::format("{:.6g}", stage.figures.sent_per_byte); });
  add_row("longest chain", [](const Stage& stage) {
    return stage.figures.longest_chain ? std::to_string(*stage.figures.longest_chain) : std::string("-");
  });
  return aligned_rows(rows);
}

std::vector<std::string> aligned_rows(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::string> lines(rows.size());
  for (std::size_t column = 0; column < rows.front().size(); ++column) {
    std::size_t width = 0;
    for (const std::vector<std::string>& row : rows) width = std::max(width, row[column].size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      lines[row] +=
          column == 0 ? fmt::format("{:<{}}", rows[row][0], width) : fmt::format("  {:>{}}", rows[row][column], width);
    }
  }
  return lines;
}

}  // namespace chunkproof::report
