#include "support/json_input.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/error.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::inline support {

JsonInput JsonInput::parse(std::string_view text) {
  return {std::make_shared<JsonDocument>(text), 0};
}

std::string JsonInput::path() const {
  if (index_ == 0) return "$";
  const JsonInput parent(document_, value().parent);
  if (parent.is_object()) return fmt::format("{}.{}", parent.path(), (*document_)[value().key]);
  std::size_t position = 0;
  for (std::uint32_t item = parent.index_ + 1; item != index_; item = document_->values[item].end) ++position;
  return fmt::format("{}[{}]", parent.path(), position);
}

std::uint32_t JsonInput::member(std::string_view key) const {
  for (std::uint32_t next = index_ + 1; next < value().end; next = document_->values[next].end) {
    if ((*document_)[document_->values[next].key] == key) return next;
  }
  return 0;
}

std::optional<JsonInput> JsonInput::find(std::string_view key) const {
  if (!is_object()) reject("must be an object");
  const std::uint32_t found = member(key);
  if (found == 0 || document_->values[found].type == Type::null) return std::nullopt;
  return JsonInput(document_, found);
}

JsonInput JsonInput::operator[](std::string_view key) const {
  if (std::optional<JsonInput> found = find(key)) return std::move(*found);
  reject(fmt::format("lacks the key \"{}\"", key));
}

std::vector<std::string> JsonInput::keys() const {
  if (!is_object()) reject("must be an object");
  std::vector<std::string> keys;
  for (std::uint32_t next = index_ + 1; next < value().end; next = document_->values[next].end)
    keys.emplace_back((*document_)[document_->values[next].key]);
  return keys;
}

std::vector<JsonInput> JsonInput::items() const {
  if (!is_array()) reject("must be a list");
  std::vector<JsonInput> items;
  for (std::uint32_t item = index_ + 1; item < value().end; item = document_->values[item].end) {
    tick();
    items.push_back({document_, item});
  }
  return items;
}

std::vector<JsonInput> JsonInput::items_of(std::string_view key) const {
  const std::optional<JsonInput> list = find(key);
  return list ? list->items() : std::vector<JsonInput>();
}

std::string JsonInput::text() const {
  if (!is_text()) reject("must be a string");
  return std::string((*document_)[value().text]);
}

bool JsonInput::boolean() const {
  if (value().type != Type::boolean) reject("must be true or false");
  return value().natural != 0;
}

double JsonInput::number() const {
  if (value().type == Type::natural) return static_cast<double>(value().natural);
  if (value().type != Type::real) reject("must be a number");
  return value().real;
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
  numbers.reserve(value().end - index_ - 1);
  for (JsonInput item(document_, index_ + 1); item.index_ < value().end; ++item.index_)
    numbers.push_back(item.integer(least, most));
  return numbers;
}

bool JsonInput::is_unsigned_integer() const {
  return value().type == Type::natural;
}

std::uint64_t JsonInput::unsigned_integer() const {
  if (is_unsigned_integer()) return value().natural;
  const double real = number();
  if (real != std::floor(real) || real < 0 || real > 0x1p64) reject("must be a whole number from 0 to 2^64 - 1");
  return real == 0x1p64 ? std::numeric_limits<std::uint64_t>::max() : static_cast<std::uint64_t>(real);
}

void JsonInput::allow_only(const std::vector<std::string_view>& known) const {
  for (const std::string& key : keys()) {
    if (key == "comment" || std::ranges::count(known, key) > 0) continue;
    reject(fmt::format("has the unknown key {}; the keys here are {}", in_quotes(key),
                       listed({known.begin(), known.end()})));
  }
}

int JsonInput::require_format(std::string_view key, int latest) const {
  const std::optional<JsonInput> version = find(key);
  if (!version) reject(fmt::format("lacks the format version \"{}\": {}", key, latest));
  for (int known = 1; known <= latest; ++known) {
    if (version->number() == known) return known;
  }
  version->reject(fmt::format("is format {}, and this release reads format {}{}", version->number(),
                              latest > 1 ? "1 up to " : "", latest));
}

void JsonInput::reject(std::string_view why) const {
  throw InputError(fmt::format("{}: {}", path(), why));
}

}  // namespace chunkproof::inline support
