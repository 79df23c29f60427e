#include "support/json_splices.hpp"

#include <algorithm>

#include "support/json_document.hpp"
#include "support/text.hpp"

namespace chunkproof::inline support {
namespace {

class JsonDiff {
 public:
  explicit JsonDiff(std::string_view text) : text_(text), document_(text, &places_) {}

  std::vector<Splice> to(const JsonTree& after) && {
    compare(0, JsonTree::parse(text_), after);
    return std::move(splices_);
  }

 private:
  std::size_t begin_of(std::size_t value) const { return places_[value].first; }
  std::size_t end_of(std::size_t value) const { return begin_of(value) + places_[value].size; }

  std::vector<std::size_t> parts_of(std::size_t value) const {
    std::vector<std::size_t> parts;
    for (std::size_t part = value + 1; part < document_.values[value].end; part = document_.values[part].end)
      parts.push_back(part);
    return parts;
  }

  std::string blanks_before(std::size_t at) const {
    const std::size_t first = text_.find_last_not_of(" \t\r\n", at - 1) + 1;
    return std::string(text_.substr(first, at - first));
  }

  /// `value` on one line, or on many if `model` begins its parts on lines of their own.
  std::string written_like(std::size_t model, const JsonTree& value) const {
    const std::size_t inside = text_.find_first_not_of(" \t\r\n", begin_of(model) + 1);
    if (inside + 1 >= end_of(model) || blanks_before(inside).find('\n') == std::string::npos) return json_line(value);
    const std::string margin = blanks_before(end_of(model) - 1);
    const auto indent = std::max<std::ptrdiff_t>(1, std::ssize(blanks_before(inside)) - std::ssize(margin));
    std::string lines;
    for (const char character :
         value.dump(static_cast<int>(indent), blanks_before(inside).ends_with('\t') ? '\t' : ' '))
      lines += character == '\n' ? margin : std::string(1, character);
    return lines;
  }

  void compare(std::size_t value, const JsonTree& before, const JsonTree& after) {
    if (before == after) return;
    const auto has_same_key = [](const auto& one, const auto& other) { return one.key() == other.key(); };
    if (before.is_array() && after.is_array() && !before.empty() && !after.empty()) {
      compare_items(parts_of(value), before, after);
    } else if (before.is_object() && after.is_object() && !before.empty() && before.size() <= after.size() &&
               std::equal(before.items().begin(), before.items().end(), after.items().begin(), has_same_key)) {
      compare_members(value, before, after);
    } else {
      splices_.push_back({begin_of(value), end_of(value), written_like(value, after)});
    }
  }

  void compare_members(std::size_t object, const JsonTree& before, const JsonTree& after) {
    const std::vector<std::size_t> members = parts_of(object);
    const std::string blanks = blanks_before(text_.find('"', begin_of(object)));
    std::size_t index = 0;
    for (const auto& member : after.items()) {
      if (index < members.size()) {
        compare(members[index++], before[member.key()], member.value());
      } else {
        insert(end_of(members.back()), fmt::format(",{}{}: {}", blanks.empty() ? " " : blanks,
                                                   JsonTree(member.key()).dump(), json_line(member.value())));
      }
    }
  }

  /// Finds the fewest changes if items are only added, only removed or only changed.
  void compare_items(const std::vector<std::size_t>& items, const JsonTree& before, const JsonTree& after) {
    const std::string blanks = blanks_before(begin_of(items.back()));
    const std::string comma = fmt::format(",{}", blanks.empty() ? " " : blanks);
    for (std::size_t old = 0, fresh = 0; old < items.size() || fresh < after.size();) {
      const std::size_t old_left = items.size() - old;
      const std::size_t fresh_left = after.size() - fresh;
      if (old_left == 0) {
        insert(end_of(items.back()), comma + written_like(items.back(), after[fresh++]));
      } else if (fresh_left == 0) {
        splices_.push_back({end_of(items[old - 1]), end_of(items[old]), ""});
        ++old;
      } else if (old_left == fresh_left || before[old] == after[fresh]) {
        compare(items[old], before[old], after[fresh++]);
        ++old;
      } else if (old_left < fresh_left) {
        insert(begin_of(items[old]), written_like(items[old], after[fresh++]) + comma);
      } else {
        splices_.push_back({begin_of(items[old]), begin_of(items[old + 1]), ""});
        ++old;
      }
    }
  }

  void insert(std::size_t at, std::string text) { splices_.push_back({at, at, std::move(text)}); }

  std::string_view text_;
  std::vector<JsonDocument::Span> places_;
  JsonDocument document_;
  std::vector<Splice> splices_;
};

}  // namespace

std::string json_line(const JsonTree& value) {
  if (!value.is_structured()) return value.dump();
  std::vector<std::string> parts;
  for (const auto& part : value.items())
    parts.push_back(value.is_object() ? fmt::format("{}: {}", JsonTree(part.key()).dump(), json_line(part.value()))
                                      : json_line(part.value()));
  return value.is_object() ? fmt::format("{{{}}}", join(parts, ", ")) : fmt::format("[{}]", join(parts, ", "));
}

std::vector<Splice> json_splices(std::string_view text, const JsonTree& after) {
  return JsonDiff(text).to(after);
}

}  // namespace chunkproof::inline support
