#include "support/json_input.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "support/error.hpp"

namespace chunkproof::inline support {
namespace {

using nlohmann::json;

/// An object's members stay where they are when the object is moved, so their address names it.
using ObjectLines = std::unordered_map<const json::object_t*, std::uint32_t>;

/// Counts the lines that the parser has passed, which it does not tell.
struct CountingIterator {
  // NOLINTBEGIN(readability-identifier-naming): std::iterator_traits reads these
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;
  // NOLINTEND(readability-identifier-naming)

  const char* at = nullptr;
  std::uint32_t* line = nullptr;

  reference operator*() const { return *at; }
  CountingIterator& operator++() {
    if (*at++ == '\n') ++*line;
    return *this;
  }
  bool operator==(const CountingIterator&) const = default;
};

/// Builds the document as the library would, but stops at deep nesting and repeated keys.
class StrictBuilder : public json::json_sax_t {
 public:
  StrictBuilder(json& root, ObjectLines& lines, std::string_view text) : next_(&root), lines_(lines), text_(text) {}

  void build() {
    json::sax_parse(CountingIterator{text_.data(), &line_}, CountingIterator{text_.data() + text_.size(), &line_}, this,
                    json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  }

  bool null() override { return add(nullptr) != nullptr; }
  bool boolean(bool value) override { return add(value) != nullptr; }
  bool number_integer(number_integer_t value) override { return add(value) != nullptr; }
  bool number_unsigned(number_unsigned_t value) override { return add(value) != nullptr; }
  bool number_float(number_float_t value, const string_t& /*spelling*/) override { return add(value) != nullptr; }
  bool string(string_t& value) override { return add(std::move(value)) != nullptr; }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(json::array()); }
  bool end_object() override { return end_array(); }

  bool end_array() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    if (open_.back()->contains(name)) throw InputError(fmt::format("an object has the key {} twice", in_quotes(name)));
    next_ = &(*open_.back())[name];
    return true;
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const json::exception& error) override {
    const std::string_view before = text_.substr(0, std::max<std::size_t>(byte, 1) - 1);
    const std::string_view message = error.what();
    throw InputError(fmt::format("malformed JSON: {:.200}", message.substr(message.find(' ') + 1)),
                     static_cast<std::uint32_t>(1 + std::ranges::count(before, '\n')));
  }

 private:
  json* add(json value) {
    if (!open_.empty() && open_.back()->is_array()) next_ = &open_.back()->emplace_back();
    *next_ = std::move(value);
    return next_;
  }

  bool open(json container) {
    if (open_.size() == JsonInput::deepest_nesting) {
      throw InputError(fmt::format("the JSON nests deeper than the limit of {}", JsonInput::deepest_nesting));
    }
    open_.push_back(add(std::move(container)));
    if (open_.back()->is_object()) lines_.emplace(open_.back()->get_ptr<const json::object_t*>(), line_);
    return true;
  }

  json* next_;
  std::vector<json*> open_;
  ObjectLines& lines_;
  std::uint32_t line_ = 1;
  std::string_view text_;
};

/// A JSON text opens with an ASCII character, so without a byte order mark its zero bytes give it away.
std::optional<std::string_view> wide_encoding_of(std::string_view text) {
  using namespace std::string_view_literals;
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return "UTF-16";
  std::string zeros;
  for (const char byte : text.substr(0, 4)) zeros += byte == '\0' ? '0' : 'x';
  if (zeros == "x000") return "UTF-32LE";
  if (zeros == "000x") return "UTF-32BE";
  if (zeros == "x0x0") return "UTF-16LE";
  if (zeros == "0x0x") return "UTF-16BE";
  return std::nullopt;
}

void refuse_wide_json(std::string_view text) {
  const std::optional<std::string_view> encoding = wide_encoding_of(text);
  if (!encoding) return;
  throw InputError(
      fmt::format("the file is in {0}, and JSON must be in UTF-8: convert it with `iconv -f {0} -t UTF-8`", *encoding));
}

}  // namespace

struct JsonInput::Document {
  json root = json::object();
  ObjectLines lines;
};

JsonInput::JsonInput(std::shared_ptr<const Document> document, const json& value, std::string path,
                     std::uint32_t outer_line)
    : document_(std::move(document)),
      value_(&value),
      path_(std::move(path)),
      line_(value.is_object() ? document_->lines.at(value.get_ptr<const json::object_t*>()) : outer_line) {}

JsonInput JsonInput::parse(std::string_view text) {
  if (trimmed(text).empty()) throw InputError("the file is empty", 1);
  refuse_wide_json(text);
  auto document = std::make_shared<Document>();
  StrictBuilder(document->root, document->lines, text).build();
  return {document, document->root, "$", 1};
}

JsonInput JsonInput::child(const json& value, std::string_view step) const {
  return {document_, value, path_ + std::string(step), line_};
}

std::optional<JsonInput> JsonInput::find(std::string_view key) const {
  if (!is_object()) reject("must be an object");
  const auto found = value_->find(std::string(key));
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return child(*found, fmt::format(".{}", key));
}

JsonInput JsonInput::operator[](std::string_view key) const {
  if (std::optional<JsonInput> found = find(key)) return std::move(*found);
  reject(fmt::format("lacks the key \"{}\"", key));
}

bool JsonInput::contains(std::string_view key) const {
  return value_->contains(key);
}

std::vector<JsonInput> JsonInput::items() const {
  if (!is_array()) reject("must be a list");
  std::vector<JsonInput> items;
  for (const json& item : *value_) items.push_back(child(item, fmt::format("[{}]", items.size())));
  return items;
}

std::vector<JsonInput> JsonInput::items_of(std::string_view key) const {
  const std::optional<JsonInput> list = find(key);
  return list ? list->items() : std::vector<JsonInput>();
}

bool JsonInput::is_array() const {
  return value_->is_array();
}

bool JsonInput::is_object() const {
  return value_->is_object();
}

bool JsonInput::is_text() const {
  return value_->is_string();
}

std::string JsonInput::text() const {
  if (!is_text()) reject("must be a string");
  return value_->get<std::string>();
}

bool JsonInput::boolean() const {
  if (!value_->is_boolean()) reject("must be true or false");
  return value_->get<bool>();
}

double JsonInput::number() const {
  if (!value_->is_number()) reject("must be a number");
  return value_->get<double>();
}

std::int32_t JsonInput::integer(std::int64_t least, std::int64_t most) const {
  const double value = number();
  if (value != std::floor(value) || value < static_cast<double>(least) || value > static_cast<double>(most)) {
    reject(fmt::format("must be a whole number from {} to {}, not {}", least, most, value));
  }
  return static_cast<std::int32_t>(value);
}

std::vector<std::int32_t> JsonInput::integers(std::int64_t least, std::int64_t most) const {
  if (!is_array()) reject("must be an array");
  std::vector<std::int32_t> numbers;
  numbers.reserve(value_->size());
  for (const json& item : *value_) {
    // Only an item that may be wrong is worth a path.
    const bool fits = item.is_number_integer() && item.get<double>() >= static_cast<double>(least) &&
                      item.get<double>() <= static_cast<double>(most);
    numbers.push_back(fits ? item.get<std::int32_t>()
                           : child(item, fmt::format("[{}]", numbers.size())).integer(least, most));
  }
  return numbers;
}

std::uint64_t JsonInput::unsigned_integer() const {
  if (value_->is_number_unsigned()) return value_->get<std::uint64_t>();
  const double value = number();
  if (value != std::floor(value) || value < 0 || value > 0x1p64) reject("must be a whole number from 0 to 2^64 - 1");
  return value == 0x1p64 ? std::numeric_limits<std::uint64_t>::max() : static_cast<std::uint64_t>(value);
}

void JsonInput::allow_only(const std::vector<std::string_view>& keys) const {
  if (!is_object()) reject("must be an object");
  for (auto entry = value_->begin(); entry != value_->end(); ++entry) {
    if (entry.key() != "comment" && std::find(keys.begin(), keys.end(), entry.key()) == keys.end()) {
      reject(fmt::format("has the unknown key {}; the keys here are {}", in_quotes(entry.key()),
                         listed({keys.begin(), keys.end()})));
    }
  }
}

void JsonInput::require_format(std::string_view key) const {
  const std::optional<JsonInput> version = find(key);
  if (!version) reject(fmt::format("lacks the format version \"{}\": 1", key));
  if (version->number() != 1) {
    version->reject(fmt::format("is format {}, and this release reads format 1", version->number()));
  }
}

void JsonInput::reject(std::string_view why) const {
  throw InputError(fmt::format("{}: {}", path_, why));
}

}  // namespace chunkproof::inline support
