// A parsed JSON text as one list of values, which is several times as quick to build and to free as a tree.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace chunkproof::inline support {

struct JsonDocument {
  static constexpr int deepest_nesting = 64;

  enum class Type : std::uint8_t { null, boolean, natural, real, text, array, object };

  /// A part of `characters`.
  struct Span {
    std::uint32_t first;
    std::uint32_t size;
  };

  /// What an array or object holds follows it directly.
  struct Value {
    Type type = Type::null;
    std::uint32_t parent = 0;
    /// Past all that it holds.
    std::uint32_t end = 0;
    /// Where this object, or else the nearest one around it, opens.
    std::uint32_t line = 1;
    /// In an object.
    Span key{};
    union {
      /// Also for a boolean.
      std::uint64_t natural = 0;
      double real;
      Span text;
    };
  };

  /// Takes comments and a byte order mark. Throws InputError, also for a key that an object repeats.
  /// `places` gets the bytes of each value in a `text` without comments.
  explicit JsonDocument(std::string_view text, std::vector<Span>* places = nullptr);

  std::string_view operator[](Span span) const { return {characters.data() + span.first, span.size}; }

  std::vector<Value> values;
  std::string characters;
};

/// Takes what a JsonDocument does, and also repeated keys and any depth.
bool is_well_formed_json(std::string_view text);

}  // namespace chunkproof::inline support
