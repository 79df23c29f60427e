#include "report/report.hpp"

#include <algorithm>

#include "tools/repair/repair.hpp"

namespace chunkproof::repair {
namespace {

/// Tabs and line ends stay, so that the diff still applies.
std::string printable_diff(std::string_view diff) {
  std::string text;
  while (!diff.empty()) {
    const std::size_t end = std::min({diff.find_first_of("\t\n"), diff.find("\r\n"), diff.size() - 1});
    text.append(printable(diff.substr(0, end))).append(1, diff[end]);
    diff.remove_prefix(end + 1);
  }
  return text;
}

}  // namespace

std::string repair_text(const std::string& input, const Repair& repair) {
  if (!repair.has_output()) return report::text_report({repair.result});
  std::string text =
      printable(input) +
      (repair.edits.empty() ? ": needs no repair\n" : ": repaired with " + counted(repair.edits.size(), "edit") + "\n");
  for (const std::string& edit : repair.edits) text += fmt::format("  {}\n", edit);
  return text + printable_diff(repair.diff) + report::text_report({repair.result});
}

std::string repair_json(const std::string& input, const Repair& repair) {
  return report::json_report({repair.result}, [&](JsonWriter& json, std::size_t /*index*/) {
    json.field("input", input);
    json.field("repaired", !repair.edits.empty());
    json.key("edits").array(repair.edits, [&](const std::string& edit) { json.value(edit); });
    if (!repair.diff.empty()) json.field("diff", repair.diff);
  });
}

}  // namespace chunkproof::repair
