#include "support/splices.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

namespace chunkproof::inline support {
namespace {

using Lines = std::vector<std::string_view>;

/// Each with its line break, if it has one.
Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

std::size_t line_start(std::string_view text, std::size_t at) {
  return at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
}

std::size_t line_end(std::string_view text, std::size_t at) {
  return std::min(text.find('\n', at), text.size() - 1) + 1;
}

std::string spliced_part(std::string_view text, std::size_t begin, std::size_t end, std::span<const Splice> splices) {
  std::string result;
  for (const Splice& splice : splices) {
    result.append(text.substr(begin, splice.begin - begin)).append(splice.text);
    begin = splice.end;
  }
  return result.append(text.substr(begin, end - begin));
}

/// Old lines from `first` on, and what they become.
struct Change {
  std::size_t first = 0;
  std::size_t count = 0;
  std::vector<std::string> lines;
};

std::vector<Change> changes_of(std::string_view text, const std::vector<Splice>& splices) {
  std::vector<Change> changes;
  std::size_t line = 0;
  std::size_t counted_until = 0;
  for (auto first = splices.begin(); first != splices.end();) {
    const std::size_t begin = line_start(text, first->begin);
    std::size_t end = line_end(text, first->end);
    auto last = first + 1;
    for (; last != splices.end() && last->begin <= end; ++last) end = line_end(text, last->end);
    line += static_cast<std::size_t>(std::ranges::count(text.substr(counted_until, begin - counted_until), '\n'));
    counted_until = begin;

    const std::string replacement = spliced_part(text, begin, end, {first, last});
    Lines before = lines_of(text.substr(begin, end - begin));
    Lines after = lines_of(replacement);
    for (; !before.empty() && !after.empty() && before.back() == after.back(); after.pop_back()) before.pop_back();
    const auto same = std::ranges::mismatch(before, after).in1 - before.begin();
    changes.push_back({line + static_cast<std::size_t>(same),
                       before.size() - static_cast<std::size_t>(same),
                       {after.begin() + same, after.end()}});
    first = last;
  }
  return changes;
}

void add_line(std::string& hunk, char sign, std::string_view line) {
  hunk.append(1, sign).append(line).append(line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

}  // namespace

std::string spliced(std::string_view text, const std::vector<Splice>& splices) {
  return spliced_part(text, 0, text.size(), splices);
}

std::string diff_hunks(std::string_view text, const std::vector<Splice>& splices) {
  const Lines lines = lines_of(text);
  const std::vector<Change> changes = changes_of(text, splices);
  std::string hunks;
  std::size_t added = 0;
  std::size_t removed = 0;
  for (auto change = changes.begin(); change != changes.end();) {
    const std::size_t first = std::max<std::size_t>(change->first, 1) - 1;
    const std::size_t first_after = first + added - removed;
    std::size_t line = first;
    std::string body;
    do {
      for (; line < change->first; ++line) add_line(body, ' ', lines[line]);
      for (; line < change->first + change->count; ++line) add_line(body, '-', lines[line]);
      for (const std::string& fresh : change->lines) add_line(body, '+', fresh);
      added += change->lines.size();
      removed += change->count;
    } while (++change != changes.end() && change->first <= line + 2);
    if (line < lines.size()) add_line(body, ' ', lines[line++]);
    hunks += fmt::format("@@ -{},{} +{},{} @@\n{}", first + 1, line - first, first_after + 1,
                         line + added - removed - first_after, body);
  }
  return hunks;
}

}  // namespace chunkproof::inline support
