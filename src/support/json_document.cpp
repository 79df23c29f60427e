#include "support/json_document.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::inline support {
namespace {

using nlohmann::json;

struct Progress {
  std::uint32_t line = 1;
  std::uint32_t bytes = 0;
};

/// Counts what the parser has passed, which it does not tell.
struct CountingIterator {
  // NOLINTBEGIN(readability-identifier-naming): std::iterator_traits reads these
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;
  // NOLINTEND(readability-identifier-naming)

  const char* at = nullptr;
  Progress* passed = nullptr;

  reference operator*() const { return *at; }
  CountingIterator& operator++() {
    if (*at++ == '\n') ++passed->line;
    ++passed->bytes;
    return *this;
  }
  bool operator==(const CountingIterator&) const = default;
};

class DocumentBuilder final : public json::json_sax_t {
 public:
  DocumentBuilder(JsonDocument& document, std::string_view text, std::vector<JsonDocument::Span>* places)
      : made_(document), text_(text), places_(places) {}

  void build() {
    json::sax_parse(CountingIterator{text_.data(), &passed_}, CountingIterator{text_.data() + text_.size(), &passed_},
                    this, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add({.type = Type::boolean, .natural = value ? 1U : 0U}); }
  bool number_integer(number_integer_t value) override { return number_float(static_cast<double>(value), {}); }
  bool number_unsigned(number_unsigned_t value) override { return add({.type = Type::natural, .natural = value}); }
  bool number_float(number_float_t value, const string_t& /*spelling*/) override {
    return add({.type = Type::real, .real = value});
  }
  bool string(string_t& value) override { return add({.type = Type::text, .text = kept(value)}); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Type::object); }
  bool start_array(std::size_t /*size*/) override { return open(Type::array); }

  bool key(string_t& name) override {
    key_ = kept(name);
    end_of_token_ = passed_.bytes;
    return true;
  }

  bool end_object() override {
    keys_.clear();
    for (std::size_t member = parent_ + 1; member < made_.values.size(); member = made_.values[member].end)
      keys_.push_back(made_[made_.values[member].key]);
    std::ranges::sort(keys_, {}, [](std::string_view name) { return std::pair(name.size(), name); });
    if (const auto twice = std::ranges::adjacent_find(keys_); twice != keys_.end())
      throw InputError(fmt::format("an object has the key {} twice", in_quotes(*twice)));
    return end_array();
  }

  bool end_array() override {
    made_.values[parent_].end = static_cast<std::uint32_t>(made_.values.size());
    end_of_token_ = passed_.bytes;
    if (places_ != nullptr) (*places_)[parent_].size = end_of_token_ - (*places_)[parent_].first;
    parent_ = made_.values[parent_].parent;
    --depth_;
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const json::exception& error) override {
    const std::string_view before = text_.substr(0, std::max<std::size_t>(byte, 1) - 1);
    const auto line = static_cast<std::uint32_t>(1 + std::ranges::count(before, '\n'));
    // The parser would blame the syntax.
    if (text_.find('\0') != std::string_view::npos || valid_utf8(text_) != text_)
      throw InputError("the file is not UTF-8 text, as JSON must be: convert it with `iconv`", line);
    const std::string_view message = error.what();
    throw InputError(fmt::format("malformed JSON: {:.200}", message.substr(message.find(' ') + 1)), line);
  }

 private:
  using Type = JsonDocument::Type;

  JsonDocument::Span kept(const std::string& characters) {
    const auto first = static_cast<std::uint32_t>(made_.characters.size());
    made_.characters += characters;
    return {first, static_cast<std::uint32_t>(characters.size())};
  }

  bool add(JsonDocument::Value value) {
    tick();
    value.parent = parent_;
    value.end = static_cast<std::uint32_t>(made_.values.size() + 1);
    if (value.type == Type::object) value.line = passed_.line;
    if (value.type != Type::object && depth_ > 0) value.line = made_.values[parent_].line;
    value.key = key_;
    made_.values.push_back(value);
    if (places_ != nullptr) add_place(value.type);
    return true;
  }

  void add_place(Type type) {
    const std::size_t first = text_.find_first_not_of(" \t\r\n,:\xEF\xBB\xBF", end_of_token_);
    // The parser finds the end of a number by reading past it.
    const bool is_number = type == Type::natural || type == Type::real;
    end_of_token_ =
        is_number ? static_cast<std::uint32_t>(text_.find_last_of("0123456789", passed_.bytes - 1) + 1) : passed_.bytes;
    places_->push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(end_of_token_ - first)});
  }

  bool open(Type type) {
    if (depth_ == JsonDocument::deepest_nesting)
      throw InputError(fmt::format("the JSON nests deeper than the limit of {}", JsonDocument::deepest_nesting));
    add({.type = type});
    parent_ = static_cast<std::uint32_t>(made_.values.size() - 1);
    ++depth_;
    return true;
  }

  JsonDocument& made_;
  std::string_view text_;
  std::vector<JsonDocument::Span>* places_;
  std::uint32_t parent_ = 0;
  int depth_ = 0;
  Progress passed_;
  std::uint32_t end_of_token_ = 0;
  JsonDocument::Span key_{};
  std::vector<std::string_view> keys_;
};

}  // namespace

JsonDocument::JsonDocument(std::string_view text, std::vector<Span>* places) {
  if (trimmed(text).empty()) throw InputError("the file is empty", 1);
  DocumentBuilder(*this, text, places).build();
}

bool is_well_formed_json(std::string_view text) {
  // The parser takes a zero byte for the end of the text, and UTF-16 is full of them.
  return text.find('\0') == std::string_view::npos && nlohmann::json::accept(text, true);
}

}  // namespace chunkproof::inline support
