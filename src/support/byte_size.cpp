#include "support/byte_size.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "support/error.hpp"
#include "support/text.hpp"

namespace chunkproof::inline support {
namespace {

struct SizeUnit {
  char letter;
  std::uint64_t bytes;
};
constexpr std::array<SizeUnit, 4> size_units{{{'T', 1024 * gib}, {'G', gib}, {'M', mib}, {'K', kib}}};

std::uint64_t unit_bytes(std::string_view suffix, std::string_view whole) {
  const std::string lower = lower_case(suffix);
  if (lower.empty() || lower == "b") return 1;
  for (const SizeUnit& unit : size_units) {
    const std::string letter = lower_case({&unit.letter, 1});
    if (lower == letter || lower == letter + "ib") return unit.bytes;
    if (lower == letter + "b") {
      throw InputError(fmt::format("the size {} is ambiguous: write {}iB for a power of 1024, or a number of bytes",
                                   in_quotes(whole), unit.letter));
    }
  }
  throw InputError(fmt::format("{} is not a size: write it like 4096, 64KiB or 1MiB", in_quotes(whole)));
}

}  // namespace

std::uint64_t parse_byte_size(std::string_view text) {
  text = trimmed(text);
  double number = -1;
  const char* const end = text.data() + text.size();
  const char* const suffix = std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr;
  const double bytes = number * static_cast<double>(unit_bytes(trimmed({suffix, end}), text));
  if (!(bytes >= 0 && bytes <= 0x1p62) || bytes != std::floor(bytes)) {
    throw InputError(fmt::format("{} is not a whole number of bytes from 0 to 2^62", in_quotes(text)));
  }
  return static_cast<std::uint64_t>(bytes);
}

std::string byte_size_text(std::uint64_t bytes) {
  for (const SizeUnit& unit : size_units) {
    if (bytes < unit.bytes) continue;
    if (bytes % unit.bytes == 0) return fmt::format("{} {}iB", bytes / unit.bytes, unit.letter);
    return fmt::format("{} (about {:.4g} {}iB)", counted(bytes, "byte"),
                       static_cast<double>(bytes) / static_cast<double>(unit.bytes), unit.letter);
  }
  return counted(bytes, "byte");
}

}  // namespace chunkproof::inline support
