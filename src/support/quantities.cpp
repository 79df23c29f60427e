#include "support/quantities.hpp"

#include <array>
#include <charconv>
#include <optional>
#include <span>

#include "support/error.hpp"
#include "support/text.hpp"

namespace chunkproof::inline support {
namespace {

struct Unit {
  std::string_view spelling;
  double size;
};

// The micro sign and the Greek letter look alike, and keyboards give either.
constexpr std::array<Unit, 6> time_units{
    {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}, {"\u00B5s", 1e-6}, {"\u03BCs", 1e-6}}};
constexpr std::array<Unit, 9> prefixes{{{"", 1},
                                        {"k", 1e3},
                                        {"m", 1e6},
                                        {"g", giga},
                                        {"t", 1e12},
                                        {"ki", 0x1p10},
                                        {"mi", 0x1p20},
                                        {"gi", 0x1p30},
                                        {"ti", 0x1p40}}};

std::optional<double> size_of(std::span<const Unit> units, std::string_view spelling) {
  for (const Unit& unit : units) {
    if (unit.spelling == lower_case(spelling)) return unit.size;
  }
  return std::nullopt;
}

std::optional<double> time_unit(std::string_view unit) {
  return size_of(time_units, unit);
}

std::optional<double> bandwidth_unit(std::string_view unit) {
  const std::string lower = lower_case(unit);
  if (!lower.ends_with("/s") && !lower.ends_with("ps")) return std::nullopt;
  const std::string_view amount = unit.substr(0, unit.size() - 2);
  const bool spells_bit = lower_case(amount).ends_with("bit");
  if (!spells_bit && !lower_case(amount).ends_with('b')) return std::nullopt;
  const std::optional<double> prefix = size_of(prefixes, amount.substr(0, amount.size() - (spells_bit ? 3 : 1)));
  if (!prefix) return std::nullopt;
  if (amount.ends_with('B')) return prefix;
  // Whoever types all in lower case may mean either by "gb/s".
  if (!spells_bit && unit == lower && lower.ends_with("/s")) {
    throw InputError(fmt::format("the unit {} is ambiguous: write B/s for bytes or bit/s for bits", in_quotes(unit)));
  }
  return *prefix / 8;
}

struct Measure {
  std::string_view name;
  std::string_view examples;
  std::optional<double> (*unit)(std::string_view);
  /// Within these, no sum or quotient of the model overflows.
  double least;
  double most;
  std::string_view range;
  bool takes_zero = false;
};

double parse(std::string_view text, const Measure& measure) {
  text = trimmed(text);
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [suffix, error] = std::from_chars(text.data(), end, number);
  const std::optional<double> unit = measure.unit(trimmed({suffix, end}));
  if (measure.takes_zero && error == std::errc() && number == 0 && (unit || suffix == end)) return 0;
  if (suffix == text.data() || !unit) {
    const bool is_bare = suffix == end && !text.empty();
    throw InputError(fmt::format("{} {}: write it like {}", in_quotes(text),
                                 is_bare ? "has no unit" : fmt::format("is not a {}", measure.name), measure.examples));
  }
  const double value = number * *unit;
  if (value >= measure.least && value <= measure.most) return value;
  throw InputError(fmt::format("{} is not a {} {}", in_quotes(text), measure.name, measure.range));
}

}  // namespace

double parse_time(std::string_view text) {
  return parse(text, {"time", "2us, 700ns or 1.5ms", time_unit, 1e-18, 1e6, "of 0, or from 1e-18 s to 1e6 s", true});
}

double parse_bandwidth(std::string_view text) {
  return parse(
      text, {"bandwidth", "100GB/s, 93GiB/s or 400Gbit/s", bandwidth_unit, 1, 1e24, "above 0, from 1 B/s to 1e24 B/s"});
}

std::string time_text(double seconds) {
  if (seconds >= 1) return fmt::format("{:.4g} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.4g} ms", seconds * 1e3) : fmt::format("{:.4g} us", seconds * 1e6);
}

std::string bandwidth_text(double bytes_per_second) {
  return fmt::format("{:.4g} GB/s", bytes_per_second / giga);
}

}  // namespace chunkproof::inline support
