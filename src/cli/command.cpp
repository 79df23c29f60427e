#include "cli/command.hpp"

#include <charconv>
#include <cmath>

namespace chunkproof::cli {
namespace {

template <class Number>
bool read_whole(const std::string& text, Number& number) {
  const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc() && read.ptr == text.data() + text.size();
}

}  // namespace

std::int64_t parse_integer(const std::string& text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  if (read_whole(text, number) && number >= least && number <= most) return number;
  throw InputError(fmt::format("{} is not a whole number from {} to {}", in_quotes(text), least, most));
}

double parse_positive(const std::string& text) {
  double number = 0;
  if (read_whole(text, number) && number > 0 && std::isfinite(number)) return number;
  throw InputError(fmt::format("{} is not a number above 0", in_quotes(text)));
}

}  // namespace chunkproof::cli
