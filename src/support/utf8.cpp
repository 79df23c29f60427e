#include "support/utf8.hpp"

#include <bit>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace chunkproof::inline support {

std::string valid_utf8(std::string_view text) {
  // A JSON string holds only well-formed UTF-8: no overlong form, no surrogate, and nothing past U+10FFFF.
  const auto is_character = [](std::string_view bytes) {
    return bytes != "\uFFFE" && bytes != "\uFFFF" && nlohmann::json::accept(fmt::format("\"{}\"", bytes));
  };
  std::string valid;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const std::string_view bytes = text.substr(0, first < 0x80 ? 1 : std::countl_one(first));
    const bool is_valid = first < 0x80 || is_character(bytes);
    valid += is_valid ? std::string(bytes) : fmt::format("\\x{:02x}", first);
    text.remove_prefix(is_valid ? bytes.size() : 1);
  }
  return valid;
}

}  // namespace chunkproof::inline support
