// A JSON value that knows its path, so that every refusal can say where.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/json_document.hpp"
#include "support/names.hpp"

namespace chunkproof::inline support {

/// Every accessor throws InputError, with the path, if the value is not as asked.
class JsonInput {
 public:
  /// Takes comments and a byte order mark. Refuses a key that an object repeats.
  static JsonInput parse(std::string_view text);

  JsonInput operator[](std::string_view key) const;
  /// Nothing if the key is absent or null.
  std::optional<JsonInput> find(std::string_view key) const;
  /// Also if the key is null.
  bool contains(std::string_view key) const { return is_object() && member(key) != 0; }
  std::vector<std::string> keys() const;
  std::vector<JsonInput> items() const;
  /// The items under `key`, or none if it is absent.
  std::vector<JsonInput> items_of(std::string_view key) const;

  bool is_array() const { return value().type == Type::array; }
  bool is_object() const { return value().type == Type::object; }
  bool is_text() const { return value().type == Type::text; }
  std::string text() const;
  bool boolean() const;
  double number() const;
  std::int32_t integer(std::int64_t least, std::int64_t most) const;
  /// The items of an array, which may be millions.
  std::vector<std::int32_t> integers(std::int64_t least, std::int64_t most) const;
  std::uint64_t unsigned_integer() const;
  /// Whether it is written as one, and fits 64 bits.
  bool is_unsigned_integer() const;

  template <class Enum, std::size_t Count>
  Enum choice(const Names<Enum, Count>& names) const {
    if (const std::optional<Enum> value = names.find(text())) return *value;
    reject(fmt::format("{} is not one of {}", in_quotes(text()), names.choices()));
  }

  /// A misspelt key must not pass for an absent one.
  void allow_only(std::initializer_list<std::string_view> known) const { allow_only(std::vector(known)); }
  void allow_only(const std::vector<std::string_view>& known) const;
  /// Needs `"key": 1`, the one version of each stored format.
  int require_format(std::string_view key, int latest = 1) const;

  std::string path() const;
  /// Where this object, or else the nearest one around it, opens.
  std::uint32_t line() const { return value().line; }
  [[noreturn]] void reject(std::string_view why) const;

 private:
  using Type = JsonDocument::Type;

  JsonInput(std::shared_ptr<const JsonDocument> document, std::uint32_t index)
      : document_(std::move(document)), index_(index) {}
  const JsonDocument::Value& value() const { return document_->values[index_]; }
  /// 0 if there is none.
  std::uint32_t member(std::string_view key) const;

  std::shared_ptr<const JsonDocument> document_;
  std::uint32_t index_;
};

}  // namespace chunkproof::inline support
